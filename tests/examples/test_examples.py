"""Each example goes from `docker build` to a verified bundle and a row on a leaderboard."""

import pytest

from tests.support.images import built_image, busybox_image, python_image
from tests.support.llama import llama_server
from tests.support.needs import CHECKOUT
from tests.support.scripted import KEY, ScriptedServer
from wsb.surface.surface import open_surface

SUMMARY = "A scripted summary."
EXAMPLES = {
    "shell": (busybox_image, [], ("find", {"text": "Kestrel"}), "Kestrel"),
    "python": (python_image, [], ("sql", {"query": "SELECT * FROM carriers"}), "Kestrel"),
    "model": (python_image, ["--builder-model", "scripted"], ("search", {"query": "carrier"}), SUMMARY),
}


@pytest.mark.parametrize("name", EXAMPLES)
def test_an_example_reaches_the_leaderboard(wsb, name):
    base, options, (tool, arguments), expected = EXAMPLES[name]
    with built_image(CHECKOUT / "examples" / name, base()) as image, ScriptedServer(SUMMARY) as server:
        options = ["--image", image, "--run", f"{name}-example", "--fallback", "deny", "--json", *options]
        done = wsb("run", "demo_freight", *options, env=server.environment)

    with open_surface(done.build["artifacts"]) as surface:
        shown = surface.call(tool, **arguments)
    assert expected in shown.text
    assert shown.sources
    assert done.result["complete"] and done.build["isolated"]
    assert (done.build["tokens"] > 0) == (name == "model")

    wsb("export", f"{name}-example", "bundle.json")
    assert wsb("verify", "--bundle", "bundle.json", "--key", wsb.home / "signer.pem", "--json").json[
        "trusted"
    ]
    wsb("leaderboard", "bundle.json")
    assert f"{name}-example" in (wsb.folder / "leaderboard.md").read_text().replace("\\", "")
    assert not [
        path for path in wsb.folder.rglob("*") if path.is_file() and KEY.encode() in path.read_bytes()
    ]


@pytest.mark.slow
def test_the_model_example_works_with_a_real_server(wsb, tmp_path):
    builder = CHECKOUT / "examples/model/summaries.py:build"
    with llama_server(tmp_path / "server.log") as endpoint:
        options = ["--builder", builder, "--builder-model", "small", "--json"]
        done = wsb(
            "build",
            "demo_freight",
            *options,
            env={"WSB_API_BASE": endpoint.base, "WSB_API_KEY": endpoint.key},
        )

    assert done.build["status"] == "frozen"
    assert done.build["tokens"] > 500
