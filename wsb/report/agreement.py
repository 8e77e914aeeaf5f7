"""How often a judge agrees with labelled answers, in the terminal."""

from collections.abc import Iterator

from wsb.report import figures
from wsb.report.what_ran import Uses, change_notes, model_lines
from wsb.scoring.agreement import Agreement
from wsb.scoring.models_used import ModelUse
from wsb.util.output import Output, incomplete
from wsb.util.text import aligned, some_of

DISAGREEMENTS_SHOWN = 10


class JudgeAgreement(Output, Agreement):
    judge: str | None
    model: ModelUse | None = None

    @property
    def exit_code(self) -> int:
        return int(not self.complete)

    def lines(self) -> Iterator[str]:
        counts, usage = self.confusion, self.usage
        judge = self.judge or "none, so shared words decide"
        yield f"Judge: {judge}. {counts.total:,} of {self.answers:,} judged."
        if self.complete:
            kappa = figures.ABSENT if self.kappa is None else f"{self.kappa:.2f}"
            yield f"Accuracy {figures.percent(self.accuracy)}%, Cohen's kappa {kappa}."
        rows = [
            ["right", counts.right_passed, counts.right_failed],
            ["wrong", counts.wrong_passed, counts.wrong_failed],
        ]
        yield from aligned(["labelled", "passed", "failed"], rows)
        if self.disagreements:
            yield f"Disagreements: {some_of(self.disagreements, DISAGREEMENTS_SHOWN)}."
        if self.judge:
            tokens = figures.tokens(usage.tokens, usage.estimated)
            yield f"{tokens} tokens in {figures.plural(usage.calls, 'call')}."
        uses: Uses = [("", {"judge": self.model})] if self.model else []
        yield from map(figures.one_line, change_notes(uses) + model_lines(uses))

    def remarks(self, *, beside_json: bool) -> list[str]:
        return incomplete(self.problems)
