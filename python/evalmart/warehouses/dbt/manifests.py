"""The bundled project as dbt parsed it, kept for later commands, processes and data folders."""

import hashlib
import json
import os
import pickle
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from evalmart import settings
from evalmart.warehouses.dbt.cache import Shelf

_PROJECT_FILES = ("dbt_project.yml", "profiles.yml", "selectors.yml", ".dbtignore")
_PROJECT_FOLDERS = ("analyses", "functions", "macros", "models", "seeds", "snapshots", "tests/dbt")
_KEPT_IN_MEMORY = 4
_ON_DISK = Shelf("manifests", size=32)


@dataclass(frozen=True)
class _Parsed:
    manifest: Any
    # The variables that models read while they were parsed, with None for one that was not set.
    env: dict[str, str | None]


_in_memory: dict[str, _Parsed] = {}


def key_of(manifest_key: str) -> str:
    """What the command chose, with the project's files and the variables that configure dbt."""
    project = settings.bundled_project_dir()
    files = [project / name for name in _PROJECT_FILES]
    for folder in _PROJECT_FOLDERS:
        files += sorted((project / folder).rglob("*"))
    digests = {
        str(file): hashlib.sha256(file.read_bytes()).hexdigest() for file in files if file.is_file()
    }
    # dbt does not note in the manifest which variables dbt_project.yml reads.
    config = files[0].read_text("utf-8")
    env = {
        name: value
        for name, value in sorted(os.environ.items())
        if (name.startswith("DBT_") and not name.startswith("DBT_ENV_SECRET"))
        or f"'{name}'" in config
        or f'"{name}"' in config
    }
    return json.dumps([manifest_key, digests, env])


def parse_flags() -> list[str]:
    """What all data folders share must not be patched together from the last parse of one."""
    return ["--no-partial-parse"] if _ON_DISK.is_usable() else []


def find(key: str) -> Any:
    """The manifest, or None if the project must be parsed."""
    parsed = _in_memory.get(key)
    if parsed is None and (stored := _ON_DISK.read(key)):
        # Unpickling can raise anything, if a library that has no part in the key has changed.
        with suppress(Exception):
            parsed = pickle.loads(stored)
    if parsed is None or any(os.environ.get(name) != was for name, was in parsed.env.items()):
        return None
    _remember(key, parsed)
    # dbt would take the last command's word that ephemeral models have been inlined.
    for node in parsed.manifest.nodes.values():
        if getattr(node, "extra_ctes_injected", False):
            node.compiled = node.extra_ctes_injected = False
    return parsed.manifest


def keep(key: str, manifest: Any) -> None:
    """Call this before any command has used the manifest, since commands write into it."""
    parsed = _Parsed(manifest, {name: os.environ.get(name) for name in manifest.env_vars})
    _remember(key, parsed)
    with suppress(pickle.PicklingError, AttributeError, TypeError):
        _ON_DISK.write(key, pickle.dumps(parsed))
        _ON_DISK.prune()


def _remember(key: str, parsed: _Parsed) -> None:
    _in_memory.pop(key, None)
    _in_memory[key] = parsed
    if len(_in_memory) > _KEPT_IN_MEMORY:
        del _in_memory[next(iter(_in_memory))]
