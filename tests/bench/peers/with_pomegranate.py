"""pomegranate, on mixtures of Gaussians. Its HMMs also learn where sequences end."""

from collections.abc import Callable

import torch
from pomegranate.distributions import Normal
from pomegranate.gmm import GeneralMixtureModel
from workloads import Workload

from peers import Fit


def em(workload: Workload) -> Fit:
    torch.set_default_dtype(torch.float64)
    rows, start = torch.from_numpy(workload.matrix()), workload.starting_model()
    form = "full" if start["components"][0]["form"] == "full" else "diag"

    def fit(iterations: int) -> Callable[[], float]:
        parts = [
            Normal(part["mean"], part["covariance"], form, check_data=False)
            for part in start["components"]
        ]
        model = GeneralMixtureModel(parts, start["weights"], check_data=False)
        for _ in range(iterations):
            for batch in rows.split(16384):
                model.summarize(batch)
            model.from_summaries()
        return lambda: float(model.log_probability(rows).sum())

    return fit
