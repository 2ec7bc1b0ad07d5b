# mclust's bootstrap for W10. bootstraps.py describes the exchange.
arguments <- commandArgs(trailingOnly = TRUE)
suppressMessages(library(mclust))
set.seed(0)
data <- read.csv(arguments[1], header = FALSE)
fit <- Mclust(data, G = 4, modelNames = "VVV", verbose = FALSE)
seconds <- system.time(
  replicates <- MclustBootstrap(fit, nboot = as.integer(arguments[2]), type = "bs", verbose = FALSE)
)[["elapsed"]]
errors <- summary(replicates, what = "se")
by_size <- order(fit$parameters$pro, decreasing = TRUE)
cat(sprintf('{"seconds": %.17g, "log_likelihood": %.17g, "errors": [%s]}\n', seconds, fit$loglik,
            paste(c(errors$pro[by_size], errors$mean[, by_size]), collapse = ", ")))
