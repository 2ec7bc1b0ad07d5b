"""Times a plain EM iteration in emfold and scikit-learn. docs/performance.md has the method."""

import argparse
import math
import statistics
import sys
from dataclasses import dataclass, field

import programs
from workloads import WORKLOADS

REPEATS = 5
SHORT_CAP = 2


@dataclass
class Contestant:
    name: str
    run: programs.Program
    # Far enough above SHORT_CAP for the difference to stand clear of the noise.
    long_cap: int
    seconds: list[float] = field(default_factory=list)
    peak_bytes: int = 0

    def time_an_iteration(self) -> None:
        short, long = self.run(SHORT_CAP), self.run(self.long_cap)
        self.seconds.append((long.seconds - short.seconds) / (self.long_cap - SHORT_CAP))
        self.peak_bytes = long.peak_bytes

    def median(self) -> float:
        return statistics.median(self.seconds)


def compare(name: str, command: str) -> bool:
    """Prints one workload's figures, and returns whether the log-likelihoods agree."""
    print(f"{name}: {WORKLOADS[name]}", flush=True)
    with programs.emfold(name, command) as emfold, programs.scikit_learn(name) as scikit_learn:
        ours = Contestant("emfold", emfold, long_cap=42)
        peer = Contestant("scikit-learn", scikit_learn, long_cap=7)
        # These runs also warm both programs up.
        answers = [each.run(peer.long_cap).log_likelihood for each in (ours, peer)]
        for _ in range(REPEATS):
            ours.time_an_iteration()
            peer.time_an_iteration()

    print(
        f"  {'':12}  s/iteration  {'spread':>16}  {'peak':>8}  log-likelihood after {peer.long_cap}"
    )
    for each, answer in zip((ours, peer), answers, strict=True):
        spread = f"{min(each.seconds):.4f} to {max(each.seconds):.4f}"
        print(
            f"  {each.name:12}  {each.median():11.4f}  {spread:>16}"
            f"  {each.peak_bytes / 1e6:5.0f} MB  {answer:.6f}"
        )
    agree = math.isclose(answers[0], answers[1], rel_tol=1e-11)
    verdict = f"speed-up {peer.median() / ours.median():.1f}x" if agree else "THE ANSWERS DIFFER"
    print(f"  {verdict}\n", flush=True)
    return agree


def main() -> int:
    parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__)
    parser.add_argument("workloads", nargs="*", help=f"of {', '.join(WORKLOADS)} (default: all)")
    parser.add_argument("--emfold", required=True, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if unknown := set(options.workloads) - set(WORKLOADS):
        parser.error(
            f"no workload {', '.join(sorted(unknown))}; choose from {', '.join(WORKLOADS)}"
        )
    agreed = [compare(name, options.emfold) for name in options.workloads or WORKLOADS]
    return 0 if all(agreed) else 1


if __name__ == "__main__":
    sys.exit(main())
