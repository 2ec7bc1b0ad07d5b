"""The other programs, each as a module that `python -m peers` runs in a process of its own."""

from collections.abc import Callable

# Runs a number of iterations from the start, and returns a function for the log-likelihood.
Fit = Callable[[int], Callable[[], float]]
