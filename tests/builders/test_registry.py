import subprocess
import sys
from pkgutil import resolve_name

import pytest

from wsb.builders.registry import BUILTINS, check_options, weights_needed
from wsb.protocol.errors import InputError


def test_every_builtin_names_a_function():
    assert all(callable(resolve_name(builtin.target)) for builtin in BUILTINS.values())


def test_the_registry_imports_nothing_heavy():
    code = "import sys, wsb.builders.registry; print({'numpy', 'pyarrow', 'duckdb'} & set(sys.modules))"

    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


@pytest.mark.parametrize(
    ("builder", "options", "message"),
    [
        ("rag", {"embeder": "none"}, "no option 'embeder'. It takes embedder"),
        ("raw", {"embedder": "none"}, "It takes no options"),
        ("rag", {"embedder": "../model"}, "names no model"),
        ("rag", {"max_vectors": "0"}, "above 0"),
        ("rag", {"max_vectors": "many"}, "whole number"),
    ],
)
def test_a_bad_option_is_refused_with_its_cause(builder, options, message):
    with pytest.raises(InputError, match=message):
        check_options(builder, options)


def test_only_a_builder_that_embeds_needs_weights():
    assert weights_needed("adaptive", {}) == ("all-MiniLM-L6-v2",)
    assert weights_needed("rag", {"embedder": "intfloat/e5-small-v2"}) == ("intfloat--e5-small-v2",)
    assert weights_needed("adaptive", {"embedder": "None"}) == ()
    assert weights_needed("raw", {}) == ()
