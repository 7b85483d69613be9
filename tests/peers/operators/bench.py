"""Checks and times every contender on one product."""

import statistics
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from .frtune_api import Library
from .problems import Problem


@dataclass
class Contender:
    program: str
    variant: str
    launch: Callable[[], object]


class Bench(ABC):
    """One device. `xp` is NumPy or CuPy."""

    xp: Any
    hardware: str
    pools: tuple[Any, Any]  # for B, full of random numbers, and for C
    checked_stride: int  # between the columns that are checked
    rounds: int

    @abstractmethod
    def address(self, array: Any) -> int: ...

    @abstractmethod
    def seconds(self, launch: Callable[[], object]) -> float:
        """One sample of one launch."""

    @abstractmethod
    def copy(self) -> int:
        """Copies from one pool to the other, and returns the bytes read and written."""

    @abstractmethod
    def peak(self) -> float:
        """FLOP/s: the higher of the FMA rate and that of a large GEMM."""

    @abstractmethod
    def peers(self, problem: Problem, b: Any, c: Any) -> Iterator[Contender]: ...

    def bandwidth(self) -> float:
        return self.copy() / self.seconds(self.copy)

    def verified(self, problem: Problem, b: Any, c: Any, entrants: list[Contender]) -> list[bool]:
        """Against a product in f64. With beta = 0, C starts as NaN."""
        xp = self.xp
        columns = slice((problem.n - 1) % self.checked_stride, None, self.checked_stride)
        start = self.pools[0][: c.size].reshape(c.shape)[:, columns]
        expected = xp.asarray(problem.a) @ b[:, columns].astype(np.float64) + problem.beta * start
        limit = problem.tolerance * float(xp.abs(expected).max())
        verdicts = []
        for entrant in entrants:
            c[:, columns] = start if problem.beta else np.nan
            entrant.launch()
            verdicts.append(bool(xp.abs(c[:, columns] - expected).max() <= limit))
        return verdicts

    def measure(self, problem: Problem, library: Library, tuned_n: int) -> dict[str, Any]:
        """Each program's fastest right kernel, timed in turns with the others and the copy."""
        n, (m, k) = problem.n, problem.a.shape
        b, c = self.pools[0][: k * n].reshape(k, n), self.pools[1][: m * n].reshape(m, n)
        addresses = self.address(b), self.address(c)
        own = Contender(
            "frtune", library.load(problem, tuned_n), lambda: library.apply(n, *addresses)
        )
        entrants = [own, *self.peers(problem, b, c)]
        verdicts = self.verified(problem, b, c, entrants)
        if not verdicts[0]:
            raise RuntimeError(f"frtune's {problem.name} is wrong with {own.variant}")

        finalists = []
        for program in dict.fromkeys(entrant.program for entrant in entrants):
            right = [one for one, ok in zip(entrants, verdicts) if ok and one.program == program]
            if len(right) > 1:
                right.sort(key=lambda one: self.seconds(one.launch))
            finalists += right[:1]
        samples = [
            [self.bandwidth(), *(self.seconds(one.launch) for one in finalists)]
            for _ in range(self.rounds)
        ]
        bandwidth, *times = map(statistics.median, zip(*samples))
        return {
            "n": n,
            "bandwidth": bandwidth,
            "seconds": {one.program: time for one, time in zip(finalists, times)},
            "variants": {one.program: one.variant for one in finalists},
            "wrong": [one.variant for one, ok in zip(entrants, verdicts) if not ok],
        }
