# From the root of the checkout: docker build -f deploy/image/Dockerfile -t emfold .
# Each step is a script, which `./dev deploy-check` runs without Docker.

FROM debian:12-slim AS build
# With --build-arg TOOLCHAIN=conda the image is larger, and has Open MPI 5.
ARG TOOLCHAIN=system
COPY --from=mambaorg/micromamba:2 /bin/micromamba /usr/local/bin/
RUN apt-get update -qq && apt-get install -y -qq --no-install-recommends ca-certificates
COPY . /source
RUN /source/dev --toolchain "$TOOLCHAIN" package

FROM debian:12-slim
COPY --from=build /source/build/package/emfold_* /source/deploy/image/ /tmp/image/
RUN bash /tmp/image/install.sh /tmp/image/emfold_* && rm -r /tmp/image
USER 10001:10001
WORKDIR /home/emfold
ENV EMFOLD_STATE_DIR=/var/lib/emfold/state
ENTRYPOINT ["/usr/local/bin/emfold-entrypoint"]
CMD ["--help"]
