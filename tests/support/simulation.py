"""Made-up benchmarks whose true means are known, to check intervals and tests against."""

from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from tests.support.results import folder_results
from wsb.scoring.folder_verdict import folder_verdict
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


@dataclass(frozen=True)
class Folder:
    """One folder, on whose questions A wins, loses or ties with B. Those on one file go together.

    `model` is how the paired differences come to correlate:
        copy     a question takes its file's outcome by chance, or else draws its own
        chances  each file has its own chances of a win and of a loss
        whole    a few files give all their questions one outcome
        normal   a file's effect and a question's add up, and are cut into outcomes
    `spread` is how questions fall on files: `even`, `random`, `zipf`, or `dominant` with half on one file.
    `second_files` is the share of questions that rest on two files; only `normal` takes both into account.
    """

    files: int = 20
    wins: float = 0.15
    losses: float = 0.15
    model: str = "copy"
    spread: str = "even"
    second_files: float = 0.0
    questions: int = 60
    correlation: float = 0.2

    def draw(self, rng):
        """Each question's files, and A minus B on it."""
        first = self._first_files(rng)
        other = (first + rng.integers(1, self.files, self.questions)) % self.files
        second = np.where(rng.random(self.questions) < self.second_files, other, first)
        sources = [sorted({f"{one}.md", f"{two}.md"}) for one, two in zip(first, second, strict=True)]
        return sources, self._differences(rng, first, second)

    def _first_files(self, rng):
        if self.spread == "even":
            return np.arange(self.questions) % self.files
        ranks = np.arange(1, self.files + 1)
        weights = {"random": ranks**0, "zipf": 1 / ranks, "dominant": np.where(ranks > 1, 1, self.files - 1)}
        return rng.choice(self.files, self.questions, p=weights[self.spread] / weights[self.spread].sum())

    def _differences(self, rng, first, second):
        shared, chances = self.correlation, np.array([self.wins, self.losses, 1 - self.wins - self.losses])
        if self.model == "normal":
            # Cutting weakens a correlation. Before the cut, 0.27 leaves about 0.2.
            shared, effects = 1.35 * shared, rng.normal(size=self.files)
            of_files = np.where(first == second, effects[first], (effects[first] + effects[second]) / 2**0.5)
            luck = shared**0.5 * of_files + (1 - shared) ** 0.5 * rng.normal(size=self.questions)
            cut = NormalDist().inv_cdf
            return 1 * (luck < cut(self.wins)) - (luck > cut(1 - self.losses))
        if self.model == "chances":
            wins, losses, _ = rng.dirichlet(chances * (1 / shared - 1), self.files)[first].T
            luck = rng.random(self.questions)
            return 1 * (luck < wins) - (luck > 1 - losses)
        of_files, own = (rng.choice([1, -1, 0], size, p=chances) for size in (self.files, self.questions))
        if self.model == "whole":
            return np.where(rng.random(self.files)[first] < shared, of_files[first], own)
        return np.where(rng.random(self.questions) < shared**0.5, of_files[first], own)

    def verdicts(self, repeats, seed=0):
        rng = np.random.default_rng(seed)
        return [verdict_on(*self.draw(rng)) for _ in range(repeats)]


def verdict_on(sources, differences, **more):
    """The verdict on a folder in which A minus B is as given."""
    a, b = ([float(max(0, sign * each)) for each in differences] for sign in (1, -1))
    return folder_verdict(*folder_results(sources, a=a, b=b, **more))
