import pytest

from tests.support.jobs import Ran, python_job
from tests.support.needs import need_sandbox
from wsb.sandbox.choice import NAMES, backend


@pytest.fixture(params=NAMES)
def sandbox(request):
    return backend(need_sandbox(request.param))


@pytest.fixture
def run(sandbox, tmp_path):
    def run_python(source, *arguments, **settings):
        job = python_job(tmp_path, source, *arguments, **settings)
        return Ran(job, sandbox.run(job))

    return run_python
