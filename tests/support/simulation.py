"""Made-up benchmarks whose true means are known, to check intervals and tests against."""

from dataclasses import dataclass

import numpy as np

from wsb.scoring.statistics import Sample

# The smaller this is, the more groups differ in difficulty.
LIKENESS = 4


@dataclass(frozen=True)
class Benchmark:
    """Groups of one to three workspaces that share a difficulty. Sizes are log-normal."""

    workspaces: int = 30
    accuracy: float = 0.5
    size_spread: float = 0.8

    def draw(self, rng, builders=1):
        """The groups, and for each of some equally good Builders its (workspace, mark) pairs."""
        groups, marks = {}, [[] for _ in range(builders)]
        while len(groups) < self.workspaces:
            group = str(len(groups))
            chances = self._chances(rng, builders)
            members = rng.choice([1, 2, 3], p=[0.85, 0.1, 0.05])
            for _ in range(min(members, self.workspaces - len(groups))):
                workspace = str(len(groups))
                groups[workspace] = group
                size = max(1, round(rng.lognormal(2, self.size_spread)))
                for own, chance in zip(marks, chances, strict=True):
                    own += [(workspace, float(right)) for right in rng.random(size) < chance]
        return groups, marks

    def _chances(self, rng, builders):
        """Each Builder suits some groups better than others, by as much as it suits the rest worse."""
        shared = rng.beta(LIKENESS * self.accuracy, LIKENESS * (1 - self.accuracy))
        return shared + rng.uniform(-0.5, 0.5, builders) * min(shared, 1 - shared)

    def rates(self, repeats, seed=0):
        """For each average: how often the interval held the truth, and how often p fell under 0.05."""
        rng = np.random.default_rng(seed)
        outcomes = {"micro": [], "macro": []}
        for _ in range(repeats):
            groups, (a, b) = self.draw(rng, builders=2)
            differences = [(workspace, x - y) for (workspace, x), (_, y) in zip(a, b, strict=True)]
            for average, own in outcomes.items():
                alone, paired = Sample.of(a, groups, average), Sample.of(differences, groups, average)
                own.append(
                    (self.accuracy in alone.interval(), 0 in paired.interval(-1), paired.p_value() < 0.05)
                )
        names = ("covered", "difference_covered", "called_different")
        return {
            average: dict(zip(names, np.mean(own, axis=0), strict=True)) for average, own in outcomes.items()
        }
