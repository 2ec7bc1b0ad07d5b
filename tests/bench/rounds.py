"""A round's cost against the number of ranks and the size of the statistics, and a prediction."""

from dataclasses import dataclass, replace

from fields import Label, Node
from round_model import Network, Round
from service import PLAIN, Service, serve
from table import duration
from workloads import Workload, diagonal

# Enough to give each of 64 ranks a chunk, and so few that a round on two is all overhead.
MANY_ROWS, FEW_ROWS = 65_536, 256
# By the number of their statistics.
MODELS = {
    29: diagonal(4, 2),
    64_193: Workload(64, (Label("c", 1000),), 0),
    1_000_151: Workload(50, (Label("c", 20_000),), 0),
}


@dataclass(frozen=True)
class Cost:
    """Of one round."""

    folded_on_rank_0: float
    bytes_of_all_ranks: float
    # On rank 0, by phase.
    seconds: dict[str, float]
    model: Node


def cost_of(service: Service, workload: Workload, rounds: int) -> Cost:
    service.load(workload, "d")

    def counters() -> dict[str, float]:
        sent = sum(service.metric("emfold_rank_sent_bytes_total").values())
        return service.metric("emfold_round_duration_seconds_sum") | {"bytes": sent}

    fit = ["fit", "@d", "--init-from", service.folder / "d.json", *PLAIN, "--max-iterations"]
    # A rank reports its bytes a command late, so the load's would count otherwise.
    service.run(*fit, 1)
    before = counters()
    service.run(*fit, 1)
    between = counters()
    model = service.run(*fit, 1 + rounds)["model"]
    each = {
        key: (after - 2 * between[key] + before[key]) / rounds for key, after in counters().items()
    }
    return Cost(service.metric("emfold_rank_reduce_messages")["0"], each.pop("bytes"), each, model)


def print_row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def print_header(*titles: str) -> None:
    print()
    print_row(*titles)
    print("|" + "---|" * len(titles))


def count_messages() -> None:
    print_header(
        "Statistics", "Ranks", "Results folded on rank 0", "Bytes a round, all ranks", "Bits"
    )
    for size, workload in list(MODELS.items())[:2]:
        models = []
        for ranks in (1, 2, 5, 16, 64):
            with serve(ranks) as service:
                cost = cost_of(service, replace(workload, observations=MANY_ROWS), rounds=4)
            models.append(cost.model)
            counts = f"{cost.folded_on_rank_0:.0f}", f"{cost.bytes_of_all_ranks:,.0f}"
            print_row(f"{size:,}", ranks, *counts, "same" if cost.model == models[0] else "DIFFER")


def time_overheads() -> dict[int, Cost]:
    """Returns those of two ranks."""
    phases = ("broadcast", "accumulate", "reduce", "m_step")
    print_header("Statistics", "Ranks, threads", "Broadcast", "Prepare", "Reduce", "M-step")
    costs = {}
    for size, workload in MODELS.items():
        for ranks, threads in ((1, 1), (1, 2), (2, 1)) if size > 10**6 else ((2, 1),):
            with serve(ranks, threads) as service:
                rounds = min(5000, 5 * 10**7 // size)
                costs[size] = cost_of(service, replace(workload, observations=FEW_ROWS), rounds)
            times = [duration([max(costs[size].seconds[phase], 0)]) for phase in phases]
            print_row(f"{size:,}", f"{ranks}, {threads}", *times)
    return costs


def predict(costs: dict[int, Cost]) -> None:
    """A round on P single-core ranks is work / P + prepare + M-step + what Round predicts."""
    network = Network(latency=20e-6, bytes_a_second=25e9 / 8)
    counts = (16, 64, 256, 1024)
    print_header("Statistics", "Core-seconds a pass", *(f"Predicted on {p}" for p in counts))
    for size, two in costs.items():
        fixed = two.seconds["accumulate"] + two.seconds["m_step"]
        passing = Round(size, two.seconds["broadcast"], two.seconds["reduce"])
        for work in (1, 100):
            shares = [work / (work + p * (fixed + passing.seconds(p, network))) for p in counts]
            print_row(f"{size:,}", work, *(f"{share:.0%}" for share in shares))


def report() -> None:
    count_messages()
    predict(time_overheads())
