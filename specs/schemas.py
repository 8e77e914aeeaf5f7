"""Write specs/schemas/ from the pydantic models: `uv run python specs/schemas.py`."""

import json
from pathlib import Path

from pydantic import BaseModel

from wsb.experiment.records import Experiment
from wsb.protocol.answers import Prediction, Serving
from wsb.protocol.builds import Build, Freeze, Revision, UnitSpec
from wsb.protocol.challenges import Terms
from wsb.protocol.changes import Changes
from wsb.protocol.ledger import Event
from wsb.protocol.outside import WorkerAnswer, WorkerQuestion
from wsb.protocol.questions import Gold, Question
from wsb.protocol.results import Scorecard
from wsb.protocol.units import Unit
from wsb.publish.envelope import Envelope
from wsb.publish.records import ScoresStatement, Statement
from wsb.research.bundle import ResearchStatement
from wsb.research.records import Exploration, Findings, Marks, Study
from wsb.research.summary import ResearchSummary
from wsb.scoring.summary import Summary
from wsb.surface.manifest import Manifest

FOLDER = Path(__file__).parent / "schemas"
MODELS: dict[str, type[BaseModel]] = {
    "unit": Unit,
    "question": Question,
    "gold": Gold,
    "unit-spec": UnitSpec,
    "changes": Changes,
    "worker-question": WorkerQuestion,
    "worker-answer": WorkerAnswer,
    "surface": Manifest,
    "build": Build,
    "freeze": Freeze,
    "revision": Revision,
    "serving": Serving,
    "ledger-event": Event,
    "prediction": Prediction,
    "scorecard": Scorecard,
    "result": Summary,
    "experiment": Experiment,
    "study": Study,
    "exploration": Exploration,
    "findings": Findings,
    "marks": Marks,
    "research-result": ResearchSummary,
    "terms": Terms,
    "envelope": Envelope,
    "statement": Statement,
    "scores-statement": ScoresStatement,
    "research-statement": ResearchStatement,
}


def schemas() -> dict[str, str]:
    dialect = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
    return {
        f"{name}.json": json.dumps(dialect | model.model_json_schema(), indent=1) + "\n"
        for name, model in MODELS.items()
    }


if __name__ == "__main__":
    FOLDER.mkdir(exist_ok=True)
    for name, text in schemas().items():
        (FOLDER / name).write_text(text)
