"""A quicker start and end for the processes that run our own code. Never for a user's process."""

import atexit
import gc
import os
import sys
from importlib.util import find_spec, module_from_spec
from typing import Any

# LanceDB uses its records alone, but its `__init__` builds a whole REST client, for about a second.
_LANCE_REST_CLIENT = "lance_namespace_urllib3_client"


def collect_seldom() -> None:
    gc.set_threshold(100_000)  # Importing and reading make millions of small objects, and hardly any cycles.
    atexit.register(gc.freeze)  # Nor is there a point in looking for cycles on the way out.


def spin_briefly() -> None:
    """Let OpenBLAS's idle threads sleep after 2**20 cycles. By default they spin through NumPy's import."""
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "20")


def start_lean() -> None:
    """Speed up a child's start. Call it before importing Arrow, DuckDB or LanceDB."""
    collect_seldom()
    spin_briefly()
    sys.meta_path.insert(0, _WithoutPandas())
    start_lancedb_lean()


def start_lancedb_lean() -> None:
    """Halve the time that importing LanceDB will take."""
    sys.meta_path.insert(0, _LateValidators())
    _defer_init(_LANCE_REST_CLIENT)


class _LateValidators:
    """LanceDB defines hundreds of pydantic models, and uses few. Build each one's validator on first use."""

    def find_spec(self, name: str, *_: object) -> None:
        if name == "lancedb":
            from pydantic import BaseModel

            BaseModel.model_config["defer_build"] = True


class _WithoutPandas:
    """Arrow and DuckDB import pandas if they can, which takes longer than most of our work with them."""

    def find_spec(self, name: str, *_: object) -> None:
        if name == "pandas" and "sentence_transformers" not in sys.modules:
            raise ModuleNotFoundError(name=name)


def _defer_init(package: str) -> None:
    """Put off a package's `__init__` until one of its own names is asked for. Its modules import as usual."""
    spec = find_spec(package)
    if spec is None or (loader := spec.loader) is None:
        return
    module = sys.modules[package] = module_from_spec(spec)

    def load(name: str) -> Any:
        del vars(module)["__getattr__"]
        loader.exec_module(module)
        return getattr(module, name)

    vars(module)["__getattr__"] = load
