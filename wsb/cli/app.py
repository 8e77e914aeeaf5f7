"""The `wsb` command: its subcommands, and the one place where errors become exit codes."""

import logging
import os
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any, NoReturn

from typer import Context, Exit, Option, Typer
from typer.core import TyperGroup

from wsb.api import Harness
from wsb.cli import commands
from wsb.cli.commands import complain, print_json
from wsb.cli.flags import with_flags
from wsb.protocol.errors import WsbError
from wsb.util.progress import NOTICES, log
from wsb.util.startup import collect_seldom, spin_briefly

# As `wsb --help` lists them. `import folder` is `import_folder`, in `commands` and in `Harness`.
COMMANDS = {
    "Everyday": [
        "import folder",
        "questions",
        "run",
        "report",
        "compare",
        "ask",
        "mcp",
        "update",
        "units",
        "doctor",
    ],
    "The protocol, step by step": ["build", "serve", "score", "retry", "verify"],
    "Benchmarks and their gold": ["import worksurface", "import dab", "import ddr", "audit", "agreement"],
    "Submit and publish": ["init", "check", "export", "leaderboard", "challenge", "dab export", "dab score"],
    "Workflows and research": ["workflow check", "workflow show", "experiment", "research"],
    "Upkeep": ["clean"],
}
GROUPS = {
    "import": "Bring workspaces and their questions into the store.",
    "workflow": "Check and print workflow files.",
    "dab": "Write and score submissions to the Data Agent Benchmark.",
}


def _summary(command: str) -> str:
    return str(getattr(Harness, command.replace(" ", "_")).__doc__).partition("\n")[0]


class _HelpInSections(TyperGroup):
    def format_commands(self, ctx: Any, formatter: Any) -> None:
        width = max(len(name) for names in COMMANDS.values() for name in names)
        for title, names in COMMANDS.items():
            with formatter.section(title):
                formatter.write_dl([(name.ljust(width), _summary(name)) for name in names])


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


def _typer(summary: str | None, group: type[TyperGroup] = TyperGroup) -> Typer:
    return Typer(
        cls=group,
        help=summary,
        no_args_is_help=True,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
    )


def make_app(first_word: str = "") -> Typer:
    """Make the command line. If `first_word` is a command, the others are left out, for a quicker start."""
    paths = [path for section in COMMANDS.values() for path in section]
    app = _typer(_root.__doc__, _HelpInSections)
    app.callback()(_root)
    groups = {"": app}
    for name, summary in GROUPS.items():
        groups[name] = _typer(summary)
        app.add_typer(groups[name], name=name)
    for path in [first_word] if first_word in paths else paths:
        group, _, name = path.rpartition(" ")
        command, summary = getattr(commands, path.replace(" ", "_")), _summary(path)
        groups[group].command(name, help=summary, short_help=summary)(with_flags(command))
    return app


def _stop(signal_number: int, _frame: object) -> NoReturn:
    """Kill the sandboxes, and leave at once. That is safe, since every record is written atomically."""
    from wsb.sandbox.stopping import stop_all

    stop_all()
    os.write(2, b"\nStopped. The same command resumes the work.\n")
    os._exit(128 + signal_number)


@contextmanager
def _notices_on_stderr() -> Iterator[None]:
    handlers, level, propagate = log.handlers, log.level, log.propagate
    log.handlers = [NOTICES]
    log.setLevel(logging.INFO)
    log.propagate = False
    try:
        yield
    finally:
        log.handlers = handlers
        log.setLevel(level)
        log.propagate = propagate


def run(arguments: list[str]) -> int:
    """Run one command in this process, and return its exit code."""
    try:
        with _notices_on_stderr():
            make_app(*arguments[:1])(arguments, prog_name="wsb")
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
    spin_briefly()
    signal.signal(signal.SIGINT, _stop)
    signal.signal(signal.SIGTERM, _stop)
    sys.exit(run(sys.argv[1:]))
