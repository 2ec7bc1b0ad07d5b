# From the root of the checkout: docker build -f deploy/image/Dockerfile -t emfold .
# Each step is a script, which `./dev deploy-check` runs without Docker.

FROM debian:12-slim AS build
COPY . /source
RUN /source/dev package

FROM debian:12-slim
COPY --from=build /source/build/package/*.deb /source/deploy/image/ /tmp/image/
RUN bash /tmp/image/install.sh /tmp/image/*.deb && rm -r /tmp/image
USER 10001:10001
WORKDIR /home/emfold
ENV EMFOLD_STATE_DIR=/var/lib/emfold/state
ENTRYPOINT ["/usr/local/bin/emfold-entrypoint"]
CMD ["--help"]
