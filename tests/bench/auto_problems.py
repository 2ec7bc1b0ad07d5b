"""Data that is simulated from the kinds of model that `auto` can write, for auto.py."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from fields import Array, Columns
from numpy.typing import NDArray

Random = np.random.Generator


@dataclass(frozen=True)
class Groups:
    """Each row's component."""

    count: int
    of_row: NDArray[np.int64]

    @staticmethod
    def draw(random: Random, rows: int, most: int = 5) -> "Groups":
        count = int(random.integers(1, most + 1))
        return Groups(count, random.choice(count, rows, p=random.dirichlet([8] * count)))

    def spaced(self, random: Random, low: float, high: float) -> Array:
        """A value for each row: those of the components are evenly spaced, in a random order."""
        return random.permutation(np.linspace(low, high, self.count))[self.of_row]

    def centres(self, random: Random, columns: int, distance: float) -> Array:
        """A point for each row. Those of the nearest two components are this far apart."""
        points = random.normal(size=(self.count, columns))
        gaps = np.linalg.norm(points[:, None] - points, axis=2)
        least = gaps[gaps > 0].min(initial=np.inf) if self.count > 1 else 1
        return np.asarray(points * distance / least)[self.of_row]


def named(cells: Array) -> Columns:
    return {f"x{j}": column for j, column in enumerate(cells.T)}


def ellipsoids(random: Random, groups: Groups, columns: int, form: str) -> Array:
    """Centred rows, whose volume, shape and orientation are Equal, Variable or the Identity."""

    def for_each(letter: str, draw: Callable[[], Array], identity: Array) -> Array:
        shared = identity if letter == "I" else draw()
        return np.array([draw() if letter == "V" else shared for _ in range(groups.count)])

    volumes = for_each(form[0], lambda: random.uniform(0.6, 1.3, 1), np.ones(1))
    shapes = for_each(form[1], lambda: random.uniform(0.4, 1.4, columns), np.ones(columns))
    axes = for_each(
        form[2], lambda: np.linalg.qr(random.normal(size=(columns, columns)))[0], np.eye(columns)
    )
    scaled = random.normal(size=(len(groups.of_row), columns)) * (volumes * shapes)[groups.of_row]
    return np.asarray(np.einsum("rij,rj->ri", axes[groups.of_row], scaled))


def normals(random: Random, rows: int = 600, distance: float = 5) -> tuple[int, Columns]:
    groups, columns = Groups.draw(random, rows), int(random.integers(2, 7))
    form = random.choice(["EII", "VII", "EEI", "VEI", "VVI", "EEE", "VEE", "EEV", "VEV", "VVV"])
    spread = ellipsoids(random, groups, columns, form)
    return groups.count, named(groups.centres(random, columns, distance) + spread)


def overlapping_normals(random: Random) -> tuple[int, Columns]:
    return normals(random, rows=5000, distance=3)


def heavy_tails(random: Random) -> tuple[int, Columns]:
    groups = Groups.draw(random, 800)
    spread = ellipsoids(random, groups, 4, "VVV") / np.sqrt(random.chisquare(4, (800, 1)) / 4)
    return groups.count, named(groups.centres(random, 4, 6) + spread)


def noisy_normals(random: Random) -> tuple[int, Columns]:
    groups = Groups.draw(random, 800)
    cells = groups.centres(random, 3, 6) + ellipsoids(random, groups, 3, "VVV")
    cells[:60] = random.uniform(cells.min(axis=0) - 6, cells.max(axis=0) + 6, (60, 3))
    return groups.count, named(cells)


def factor_analysers(random: Random) -> tuple[int, Columns]:
    groups = Groups.draw(random, 800, most=4)
    loadings = random.normal(size=(groups.count, 20, 2))[groups.of_row]
    common = np.einsum("rij,rj->ri", loadings, random.normal(size=(800, 2)))
    return groups.count, named(
        groups.centres(random, 20, 5) + common + random.normal(size=(800, 20))
    )


def mixed_records(random: Random) -> tuple[int, Columns]:
    groups = Groups.draw(random, 1500, most=4)
    return groups.count, {
        "age": random.normal(groups.spaced(random, 30, 65), 6),
        "visits": random.negative_binomial(8, 8 / (8 + groups.spaced(random, 1, 12))),
        "spend": random.lognormal(groups.spaced(random, 2, 5), 0.6),
        "share": random.beta(groups.spaced(random, 1, 6), 3),
        "member": np.where(random.random(1500) < groups.spaced(random, 0.1, 0.9), "yes", "no"),
    }


def counts(random: Random) -> tuple[int, Columns]:
    groups = Groups.draw(random, 1000, most=4)
    return groups.count, {name: random.poisson(groups.spaced(random, 1, 14)) for name in "abc"}


def latent_classes(random: Random) -> tuple[int, Columns]:
    groups = Groups.draw(random, 1500, most=4)
    chances = np.array([groups.spaced(random, 0.1, 0.9) for _ in range(10)]).T
    return groups.count, named((random.random(chances.shape) < chances).astype(int))


def hidden_states(random: Random) -> tuple[int, Columns]:
    count = int(random.integers(2, 5))
    moves = (random.random(2000) < 0.1) * random.integers(1, count, 2000)
    groups = Groups(count, np.cumsum(moves) % count)
    cells = groups.centres(random, 2, 3) + ellipsoids(random, groups, 2, "VVI")
    return count, named(cells) | {"id": np.arange(2000) // 100}


# Each gives the true number of components, and the rows.
KINDS: dict[str, Callable[[Random], tuple[int, Columns]]] = {
    "Gaussians of ten forms": normals,
    "Gaussians 3 apart": overlapping_normals,
    "Heavy tails": heavy_tails,
    "Gaussians in noise": noisy_normals,
    "Factor analysers": factor_analysers,
    "Mixed records": mixed_records,
    "Counts": counts,
    "Latent classes": latent_classes,
    "HMMs": hidden_states,
}
