"""The `wsb` command: its subcommands, and the one place where errors become exit codes."""

import logging
import os
import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, NoReturn

from typer import Context, Exit, Option, Typer

from wsb.cli import (
    dab,
    experiment,
    imports,
    judge,
    protocol,
    publish,
    questions,
    report,
    research,
    store,
    submit,
    use,
    workflow,
)
from wsb.cli.common import complain, print_json, printable
from wsb.cli.groups import with_groups
from wsb.protocol.errors import WsbError
from wsb.util.progress import log
from wsb.util.startup import collect_seldom

# In the order of `wsb --help`. A name with a space is a subcommand of a group.
COMMANDS: dict[str, Callable[..., None]] = {
    "run": protocol.run,
    "build": protocol.build,
    "serve": protocol.serve,
    "score": protocol.score,
    "report": report.report,
    "compare": report.compare,
    "experiment": experiment.experiment,
    "research": research.research,
    "agreement": judge.agreement,
    "verify": publish.verify,
    "ask": use.ask,
    "mcp": use.mcp,
    "init": submit.init,
    "check": submit.check,
    "export": publish.export,
    "leaderboard": publish.leaderboard,
    "import worksurface": imports.worksurface,
    "import folder": imports.folder,
    "import dab": dab.import_dab,
    "import ddr": research.import_ddr,
    "questions": questions.questions,
    "audit": questions.audit,
    "units": store.units,
    "doctor": store.doctor,
    "clean": store.clean,
    "workflow check": workflow.check,
    "workflow show": workflow.show,
    "dab export": dab.export,
    "dab score": dab.score,
}
GROUPS = {
    "import": "Bring workspaces and their questions into the store.",
    "workflow": "Check and print workflow files.",
    "dab": "Write and score submissions to the Data Agent Benchmark.",
}


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"wsb {version('worksurface-build')}")
        raise Exit


def _root(
    context: Context,
    home: Annotated[Path | None, Option(help="The store. Default: $WSB_HOME, else ./.wsb.")] = None,
    version: Annotated[
        bool, Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """Did this way of preparing a workspace help a fixed Worker answer questions it never saw?

    Start with `wsb run demo`. Exit codes: 0 done, 1 failed or incomplete, 2 bad input, 3 integrity violation.
    """
    if home:
        earlier = os.environ.get("WSB_HOME")
        os.environ["WSB_HOME"] = str(home)
        context.call_on_close(lambda: _restore_home(earlier))


def _restore_home(earlier: str | None) -> None:
    if earlier is None:
        del os.environ["WSB_HOME"]
    else:
        os.environ["WSB_HOME"] = earlier


def _typer(summary: str | None) -> Typer:
    return Typer(
        help=summary,
        no_args_is_help=True,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
    )


def make_app() -> Typer:
    app = _typer(_root.__doc__)
    app.callback()(_root)
    groups = {"": app}
    for name, summary in GROUPS.items():
        groups[name] = _typer(summary)
        app.add_typer(groups[name], name=name)
    for path, command in COMMANDS.items():
        group, _, name = path.rpartition(" ")
        summary = (command.__doc__ or "").partition("\n")[0]  # Left to itself, typer cuts it short.
        groups[group].command(name, short_help=summary)(with_groups(command))
    return app


class _Notices(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        prefix = "Warning: " if record.levelno >= logging.WARNING else ""
        # Looked up each time: a progress bar swaps sys.stderr to keep notices above it.
        sys.stderr.write(f"{prefix}{printable(record.getMessage())}\n")


def _stop(signal_number: int, _frame: object) -> NoReturn:
    """Every record is written atomically, so once the sandboxes are dead it is safe to leave at once."""
    from wsb.sandbox.stopping import stop_all

    stop_all()
    os.write(2, b"\nStopped. The same command resumes the work.\n")
    os._exit(128 + signal_number)


@contextmanager
def _notices_on_stderr() -> Iterator[None]:
    notices, level, propagate = _Notices(), log.level, log.propagate
    log.addHandler(notices)
    log.setLevel(logging.INFO)
    log.propagate = False
    try:
        yield
    finally:
        log.removeHandler(notices)
        log.setLevel(level)
        log.propagate = propagate


def run(arguments: list[str]) -> int:
    """Run one command in this process, and return its exit code."""
    try:
        with _notices_on_stderr():
            make_app()(arguments, prog_name="wsb")
    except SystemExit as end:  # typer's way to end, also after success
        return int(end.code or 0)
    except WsbError as error:
        message, exit_code = str(error), error.exit_code
    except OSError as error:
        place = f": {error.filename}" if error.filename else ""
        message = f"{error.strerror or error}{place}. Finished work is kept; mend this and run again."
        exit_code = 1
    complain(f"Error: {message}")
    if "--json" in arguments:
        print_json({"error": message, "exit_code": exit_code})
    return exit_code


def main() -> None:
    collect_seldom()
    signal.signal(signal.SIGINT, _stop)
    signal.signal(signal.SIGTERM, _stop)
    sys.exit(run(sys.argv[1:]))
