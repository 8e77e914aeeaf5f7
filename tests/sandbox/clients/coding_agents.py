# /// script
# dependencies = ["claude-agent-sdk", "openai-codex-cli-bin"]
# ///
"""A Builder that has the makers' coding agents run a command, set up as specs/gateway.md says."""

import json
import os
import subprocess
from importlib.resources import files

QUESTION = "How many rows has a.csv?"


def last_words(*command):
    done = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True, cwd=os.environ["TMPDIR"])
    return done.stdout


def build(workspace, out, unit):
    claude = files("claude_agent_sdk") / "_bundled/claude"
    codex = [
        *(files("codex_cli_bin") / "bin/codex", "exec", "--skip-git-repo-check"),
        "--dangerously-bypass-approvals-and-sandbox",
        *("-c", "model_provider=wsb", "-c", "web_search=disabled"),
        *("-c", f"model_providers.wsb={{name='wsb', base_url='{os.environ['OPENAI_BASE_URL']}'}}"),
    ]
    said = {
        "Claude Code": last_words(claude, "--dangerously-skip-permissions", "-p", QUESTION),
        "Codex": last_words(*codex, QUESTION),
        "Codex, for a model that it does not know": last_words(*codex, "--model", "any", QUESTION),
    }
    (out / "said.json").write_text(json.dumps(said))
