"""Commands for someone who writes a Builder."""

import shlex
from dataclasses import asdict
from pathlib import Path
from textwrap import indent
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit

from wsb.cli.common import Common, print_json, say
from wsb.cli.options import BuilderOptions, BuildOptions
from wsb.protocol.errors import InputError

if TYPE_CHECKING:
    from wsb.publish.check import Finding


def init(folder: Annotated[Path, Argument(metavar="DIR")], common: Common) -> None:
    """Write a small working Builder, with its Dockerfile and a test."""
    from wsb.publish.starter import write_starter

    written = write_starter(folder)
    if common.as_json:
        print_json({"files": [str(path) for path in written]})
        return
    say(f"Wrote {', '.join(path.name for path in written)} in {folder}.")
    say(f"Try it: wsb check --builder {shlex.quote(str(folder / 'builder.py:build'))}")


def check(choice: BuilderOptions, building: BuildOptions, common: Common) -> None:
    """Run a Builder on the demo, and explain each breach of the contract."""
    from wsb.publish.check import check_builders

    if not (choice.builder or choice.image):
        raise InputError("Say what to check: --image REF, or --builder path.py:function.")
    findings = check_builders(choice.builders(), building.settings())
    broken = sum(bool(finding.breaches) for finding in findings)
    if common.as_json:
        print_json({"ok": not broken, "checks": [asdict(finding) for finding in findings]})
    else:
        for finding in findings:
            _show(finding)
        say(f"{broken} of {len(findings)} builds break the contract." if broken else "It keeps the contract.")
    if broken:
        raise Exit(1)


def _show(finding: "Finding") -> None:
    tools = ", ".join(finding.tools) or "none"
    verdict = "would score 0" if finding.breaches else f"ok, with the tools: {tools}"
    say(f"{finding.run} on {finding.unit}: {verdict}")
    for breach in finding.breaches:
        say(f"  Breach: {breach}")
    for advice in finding.advice:
        say(f"  Advice: {advice}")
    if finding.breaches and finding.log:
        say(f"  Its log ends:\n{indent(finding.log, '    ')}")
