"""Predicts how long the ranks take to pass a round's parameters down and its statistics up."""

import math
from dataclasses import dataclass

# From worker/comm.
LONG_SUM_VALUES = 2**15
PIECE_BYTES = 2**18
LEAST_RANKS_TO_PIPELINE = 5


@dataclass(frozen=True)
class Network:
    latency: float
    bytes_a_second: float

    def message(self, size: float) -> float:
        """A long one first waits for its receiver, which takes a round trip."""
        return self.latency * (3 if size > 2**16 else 1) + size / self.bytes_a_second


@dataclass(frozen=True)
class Round:
    values: int
    # Measured on two ranks of one host: the seconds of copying and adding.
    broadcast: float = 0
    reduce: float = 0

    def seconds(self, ranks: int, network: Network) -> float:
        """For a power of two of ranks."""
        return self.going_down(ranks, network) + self.coming_up(ranks, network)

    def going_down(self, ranks: int, network: Network) -> float:
        size, levels = 8 * self.values, math.log2(ranks)
        if ranks < LEAST_RANKS_TO_PIPELINE or size <= 2 * PIECE_BYTES:
            return levels * (self.broadcast + network.message(size))
        # Each rank sends each piece to two children, and the last piece has the tree to descend.
        pieces = size / PIECE_BYTES + levels - 2
        sending = pieces * network.message(2 * PIECE_BYTES)
        return 2 * self.broadcast + levels * network.latency + sending

    def coming_up(self, ranks: int, network: Network) -> float:
        size, levels = 8 * self.values, round(math.log2(ranks))
        if self.values <= LONG_SUM_VALUES:
            return levels * (self.reduce + network.message(size))
        pieces = math.ceil(self.values / (LONG_SUM_VALUES * min(ranks, 16)))
        # The halves are swapped, and then gathered. The first level is what two ranks do.
        # On throttled links a swap takes as long as its two messages one after the other.
        halves = [2.0**-level for level in range(1, levels + 1)]
        sending = 3 * pieces * sum(network.message(size / pieces * half) for half in halves)
        return 2 * sum(halves) * self.reduce + 2 * levels * network.latency + sending
