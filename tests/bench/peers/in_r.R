# flexmix and depmixS4. with_predictors.py describes the exchange.
arguments <- commandArgs(trailingOnly = TRUE)
suppressMessages(library(arguments[1], character.only = TRUE))
data <- read.csv(arguments[2])
start <- as.matrix(read.csv(arguments[3], header = FALSE))
z <- grep("^z", names(data), value = TRUE)

# Each returns a function that runs EM and gives the log-likelihood.
with_flexmix <- function() {
  formula <- reformulate(grep("^x", names(data), value = TRUE), "y")
  function(iterations, tolerance) {
    control <- list(iter.max = iterations, tolerance = tolerance, minprior = 0)
    flexmix(formula, data, cluster = start, model = FLXMRglm(family = "poisson"),
            concomitant = FLXPmultinom(reformulate(z)), control = control)@logLik
  }
}

with_depmix <- function() {
  # In depmixS4 a row's predictors drive the step out of it, and in emfold the step into it.
  data[z] <- data[c(2:nrow(data), 1), z]
  states <- nrow(start)
  logits <- log(start[, -1] / start[, 2])
  model <- depmix(y ~ 1, data, nstates = states, transition = reformulate(z),
                  ntimes = rle(data$id)$lengths, respstart = c(rbind(start[, 1], 1)))
  for (from in seq_len(states)) {
    model@transition[[from]]@parameters$coefficients[1, ] <- logits[from, ]
  }
  model <- setpars(model, getpars(model))
  function(iterations, tolerance) {
    control <- em.control(maxit = iterations, tol = tolerance, random.start = FALSE)
    capture.output(fitted <- fit(model, emcontrol = control, verbose = FALSE))
    as.numeric(logLik(fitted))
  }
}

peak_bytes <- function() {
  1024 * as.numeric(gsub("\\D", "", grep("^VmHWM", readLines("/proc/self/status"), value = TRUE)))
}

run <- if (arguments[1] == "flexmix") with_flexmix() else with_depmix()
input <- file("stdin", "r")
while (length(line <- readLines(input, 1)) > 0) {
  iterations <- as.integer(line)
  seconds <- system.time(
    log_likelihood <- if (iterations > 0) run(iterations, 1e-300) else run(10000, 1e-6)
  )[["elapsed"]]
  cat(sprintf('{"seconds": %.17g, "log_likelihood": %.17g, "peak_bytes": %.0f}\n',
              seconds, log_likelihood, peak_bytes()))
  flush(stdout())
}
