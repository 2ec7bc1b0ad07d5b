"""Generated documents, for the families that count words."""

import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from fields import Indices


@dataclass(frozen=True)
class Corpus:
    """Each document mixes a few topics, and the words' frequencies follow Zipf's law."""

    documents: int = 100_000
    words: int = 50_000
    length: int = 100
    topics: int = 20

    def tokens(self) -> Indices:
        """A row of word numbers for each document."""
        random = np.random.default_rng(1)
        shares = random.dirichlet(np.full(self.topics, 0.1), self.documents)
        counts = random.multinomial(self.length, shares)
        topics = np.repeat(np.tile(np.arange(self.topics), self.documents), counts.ravel())
        tokens = np.empty_like(topics)
        for k in range(self.topics):
            chances = random.gamma(0.3, size=self.words) / (100 + np.arange(self.words))
            own = np.flatnonzero(topics == k)
            tokens[own] = random.choice(self.words, len(own), p=chances / chances.sum())
        return tokens.reshape(self.documents, self.length)

    def write(self, path: Path) -> None:
        with path.open("w") as file:
            file.writelines(json.dumps({"words": row}) + "\n" for row in self.tokens().tolist())
