import pytest

from wsb.protocol.errors import InputError
from wsb.run.builders import resolve_builder
from wsb.run.launch import builder_weights
from wsb.run.pinning import function_code

BUILD = "def build(workspace, out, unit): ...\n"


def header(*lines):
    return "".join(f"# {line}\n" for line in ("/// script", *lines, "///"))


TINY = header('dependencies = ["tiny>=1"]')


@pytest.fixture
def code_of(write):
    return lambda source: function_code(f"{write('mine.py', source)}:build")


@pytest.mark.parametrize(
    "source",
    [
        TINY + BUILD,
        (TINY + BUILD).replace("\n", "\r\n"),
        (TINY + BUILD).replace("\n", "\r"),
        (TINY + BUILD).replace("\n", "  \n"),
        "\ufeff" + TINY + BUILD,
        f"# coding: latin-1\n# café\n{TINY}{BUILD}".encode("latin-1"),
        f'#!/usr/bin/env python\n"""Mine."""\n{TINY}# More.\n{BUILD}',
        BUILD + TINY.rstrip(),
        f"{TINY}SERVER = '''\n{header('dependencies = [3]')}'''\n{BUILD}",
        header("dependencies = [", '  "Tiny >= 1",  # why', "", "  \"old; python_version < '3'\",", "]")
        + BUILD,
    ],
)
def test_a_header_is_read_however_the_file_was_saved(code_of, source):
    assert code_of(source).dependencies == ("tiny>=1",)


@pytest.mark.parametrize(
    "lines",
    [
        [],
        ['requires-python = ">=3.9"', "dependencies = []"],
        ['dependencies = ["worksurface_build>=0.1"]'],
        ['dependencies = ["worksurface-build @ git+https://example.invalid/wsb"]'],
    ],
)
def test_a_header_that_needs_nothing_but_wsb_leaves_the_builder_in_its_environment(code_of, lines):
    assert code_of(header(*lines) + BUILD).dependencies == ()


def test_an_extra_of_wsb_asks_for_its_packages(code_of):
    source = header(
        'dependencies = ["worksurface-build[ray]"]', "[tool.uv.sources]", 'worksurface-build = {path = ".."}'
    )
    ray, own = code_of(source + BUILD).dependencies

    assert (ray[:5], own) == ("ray>=", "worksurface-build")


def test_the_weights_of_the_header_stand_beside_those_of_the_option(write):
    path = str(write("mine.py", header("[tool.wsb]", 'weights = ["owner/one"]') + BUILD))
    builder = resolve_builder(path, None, {"weights": "owner/two owner/one"}, None)

    assert builder_weights(resolve_builder(path, None, {}, None)) == ("owner/one",)
    assert builder_weights(builder) == ("owner/one", "owner/two")
    assert resolve_builder(path, None, builder.options, None) == builder  # as `serve` pins it again


def test_a_name_cannot_pass_for_a_file(code_of):
    assert code_of(header('dependencies = ["tiny.tar.gz"]') + BUILD).dependencies == ("tiny-tar-gz",)


def test_other_settings_of_uv_are_ignored_aloud(code_of):
    code = code_of(header('dependencies = ["tiny"]', "[tool.uv]", 'prerelease = "allow"') + BUILD)

    assert "`prerelease` in [tool.uv]" in code.warnings[0]


@pytest.mark.parametrize(
    "requirement",
    [
        *(
            "tiny @ https://example.invalid/tiny.whl",
            "git+https://example.invalid/tiny",
            "tiny @ file:///tiny",
        ),
        *("./tiny", "/tiny", "-e .", "--index-url=https://example.invalid", "-r more.txt", ""),
        *("tiny\\n--no-index", "tiny --hash=sha256:00", "tiny===${HOME}"),
    ],
)
def test_only_packages_of_an_index_may_be_named(code_of, requirement):
    with pytest.raises(InputError, match="no URL, git repository, path or option"):
        code_of(header(f'dependencies = ["{requirement}"]') + BUILD)


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("\n" + header("dependencies = [tiny]"), "not valid TOML.*line 3"),
        (TINY + "\n" + TINY, "more than once"),
        (TINY + TINY, "more than once"),
        (TINY.removesuffix("# ///\n"), "not closed"),
        (header('dependencies = "tiny"'), "a list of texts"),
        (header("dependencies = [1]"), "a list of texts"),
        (header("[tool.wsb]", 'weight = ["owner/one"]'), "takes only a list"),
        (header("requires-python = 3.11"), "a range of versions"),
        (header('requires-python = "3.11"'), "a range of versions"),
        (header('requires-python = "<3"'), "asks for Python <3, but .* is 3"),
        (header('dependencies = ["worksurface-build>99"]'), "but this is version"),
        (header('dependencies = ["tiny"]', "[[tool.uv.index]]", 'url = "x"'), "sets `index`"),
        (header('dependencies = ["tiny"]', "[tool.uv.sources]", 'tiny = {path = "."}'), "sets `sources`"),
    ],
)
def test_a_mistake_in_a_header_is_named(code_of, source, message):
    with pytest.raises(InputError, match=f"header of .*mine.py .*{message}"):
        code_of(source + BUILD)
