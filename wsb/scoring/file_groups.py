"""Group the questions that rest on the same file. They succeed together, so a verdict counts them as one."""

import math
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Self

from wsb.protocol.results import UnitResult

QuestionKey = tuple[str, str]  # its workspace and its id

# A question on several files links their groups. Joining all linked groups would let a few such questions
# melt a folder into one. So links stay loose while, at this correlation, they hide this little variance.
CORRELATION = 0.2
MAX_HIDDEN_VARIANCE = 0.1


@dataclass(frozen=True)
class Sources:
    """The gold files of each question. A file is named by its hash, so that copies count as one."""

    by_question: Mapping[QuestionKey, Collection[str]]
    by_workspace: Mapping[str, Collection[str]]  # all its files, whether asked about or not

    @classmethod
    def of(cls, parts: Sequence[UnitResult]) -> Self:
        by_question, by_workspace = {}, {}
        for part in parts:
            hashes = {file.path: file.sha256 for file in part.unit.files}
            paths = {gold.id: gold.files for gold in part.gold}
            for score in part.scores:
                by_question[score.workspace, score.question] = {
                    hashes.get(path, f"{part.unit.id}/{path}") for path in paths.get(score.question, ())
                }
            for workspace in part.unit.workspaces:
                inside = f"{workspace.folder}/" if workspace.folder else ""
                by_workspace[workspace.id] = {
                    digest for path, digest in hashes.items() if path.startswith(inside)
                }
        return cls(by_question, by_workspace)

    def files_of(self, questions: Collection[QuestionKey]) -> set[str]:
        return {file for question in questions for file in self.by_question[question]}

    def files_beside(self, questions: Collection[QuestionKey]) -> set[str]:
        """Give every file of the questions' workspaces."""
        workspaces = {workspace for workspace, _ in questions}
        return {file for workspace in workspaces for file in self.by_workspace[workspace]}

    def groups(self, questions: Sequence[QuestionKey]) -> list[list[QuestionKey]]:
        """Sort questions into groups that can be taken as independent."""
        with_files = {each: self.by_question[each] for each in questions if self.by_question[each]}
        groups, asked = _by_file(with_files), self.files_of(questions)
        without = defaultdict(list)
        for question in questions:
            if question not in with_files:
                without[question[0]].append(question)
        for workspace, own in without.items():
            # Each may be about a file of its own, as long as the workspace has that many left.
            left = len(set(self.by_workspace[workspace]) - asked)
            count = max(1, min(len(own), left))
            groups += [own[at * len(own) // count : (at + 1) * len(own) // count] for at in range(count)]
        return groups


def _by_file(files: Mapping[QuestionKey, Collection[str]]) -> list[list[QuestionKey]]:
    """Put each question with its most asked file. Then join the closest groups, until few links are left."""
    asked = Counter(file for own in files.values() for file in own)
    groups: dict[str, list[QuestionKey]] = defaultdict(list)
    loads: dict[str, dict[str, float]] = defaultdict(lambda: defaultdict(float))  # by file, then by group
    for question, own in files.items():
        group = max(own, key=lambda file: (asked[file], file))
        groups[group].append(question)
        for file in sorted(own):
            loads[file][group] += 1 / math.sqrt(len(own))
    # A link counts the pairs of questions that share a file, each by how much of their files they share.
    links: dict[tuple[str, str], float] = defaultdict(float)
    for load in loads.values():
        for first, second in combinations(sorted(load), 2):
            links[first, second] += load[first] * load[second]
    all_pairs = (sum(sum(load.values()) ** 2 for load in loads.values()) - len(files)) / 2
    variance = len(files) + 2 * CORRELATION * all_pairs
    while 2 * CORRELATION * sum(links.values()) > MAX_HIDDEN_VARIANCE * variance:
        kept, joined = max(links, key=lambda pair: links[pair] / len(groups[pair[0]]) / len(groups[pair[1]]))
        groups[kept] += groups.pop(joined)
        del links[kept, joined]
        for pair in [pair for pair in links if joined in pair]:
            first, second = sorted(kept if group == joined else group for group in pair)
            links[first, second] += links.pop(pair)
    return list(groups.values())
