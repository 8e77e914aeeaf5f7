"""Self-contained HTML pages: one file, no network, and every value escaped."""

import base64
import functools
import hashlib
from collections.abc import Sequence
from importlib.resources import files
from pathlib import Path

from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from wsb.report import figures
from wsb.util.files import write_atomically


def render(template: str, title: str, scripts: Sequence[str] = (), **values: object) -> str:
    """Fill a template that extends `page.html`. The browser will run the named scripts and no others."""
    code = "\n".join(_asset(name) for name in scripts)
    digest = base64.b64encode(hashlib.sha256(code.encode()).digest()).decode()
    shell = {"style": Markup(_asset("page.css")), "script": Markup(code), "script_digest": digest}
    return _environment().get_template(template).render(title=title, **shell, **values)


def write_text(path: Path, text: str) -> None:
    write_atomically(path, text.encode(errors="replace"))


@functools.cache
def _environment() -> Environment:
    environment = Environment(
        loader=ChoiceLoader([PackageLoader("wsb.report"), PackageLoader("wsb", "")]),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals["figures"] = figures
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "ensure_ascii": False}
    return environment


def _asset(name: str) -> str:
    return files("wsb.report").joinpath("templates", name).read_text(encoding="utf-8")
