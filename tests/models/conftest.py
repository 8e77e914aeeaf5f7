import shutil

import pytest

from tests.support.cli import Wsb
from tests.support.depot import builder_flags, import_depot
from tests.support.toolbox import TextToolbox
from wsb.protocol.questions import Question
from wsb.worker.model import ModelWorker


@pytest.fixture(scope="session")
def frozen_depot(tmp_path_factory):
    wsb = Wsb(tmp_path_factory.mktemp("frozen"))
    import_depot(wsb)
    wsb("build", "depot", *builder_flags(wsb))
    return wsb.home


@pytest.fixture
def serve(wsb, frozen_depot):
    """Put the depot's questions to a provider's model, found by the provider's usual variables."""
    shutil.copytree(frozen_depot, wsb.home)

    def serve(provider, *flags, model=None, code=0):
        command = ["serve", "--frozen", "--model", model or provider.model, "--json", *flags]
        return wsb(*command, env=provider.environment, code=code).result

    return serve


@pytest.fixture
def ask():
    """Put one question to the model Worker, which has a few texts in memory."""

    def ask(chat, toolbox=None, **limits):
        question = Question(id="1", text="How much freight was there in Q3?", workspace="depot")
        return ModelWorker(chat, **limits).answer(question, toolbox or TextToolbox(), "scope")

    return ask
