"""Lists everything that users' programs can depend on, one promise a line.

After adding to the public surface, run `python -m tests.compatibility.surface` to append it.
"""

import importlib
import inspect
import re
from enum import Enum
from pathlib import Path

import typer

from evalmart.cli.main import app

ROOT = Path(__file__).parents[2]
RELEASED = Path(__file__).with_name("surface.txt")
MODULES = ["evalmart", "evalmart.scorers", "evalmart.importers"] + [
    f"evalmart.compat.{name}" for name in ("promptflow", "trulens", "weave")
]
PUBLIC_MACROS = ("grant_", "revoke_", "audit_", "compare_", "transfer_", "purge", "rejudge")
# Other layers of the package call these, but they are not documented.
INTERNAL = {"invocation", "record_scoring", "state"}


def python_names():
    seen = set()
    for name in MODULES:
        module = importlib.import_module(name)
        for public in module.__all__:
            yield from _members(f"{name}.{public}", getattr(module, public), seen)
    from evalmart.tracing import configure

    yield from _parameters("evalmart.init", configure)


def _members(path, value, seen):
    yield f"python {path}"
    if not callable(value) or value in seen:
        return
    seen.add(value)
    if not (isinstance(value, type) and issubclass(value, (Enum, Exception))):
        yield from _parameters(path, value)
    if isinstance(value, type):
        for name in vars(value):
            if not name.startswith(("_", "model_")) and name not in INTERNAL:
                member = getattr(value, name, None)
                is_ours = inspect.isfunction(member) or inspect.isclass(member)
                yield from _members(f"{path}.{name}", member if is_ours else None, seen)


def _parameters(path, function):
    for place, parameter in enumerate(inspect.signature(function).parameters.values()):
        position = f"{place}: " if parameter.kind <= parameter.POSITIONAL_OR_KEYWORD else ""
        is_optional = parameter.default is not parameter.empty
        if parameter.name != "self":
            yield f"python {path}({position}{parameter.name}{'=' * is_optional})"


def commands(command=None, path="evalmart"):
    command = command or typer.main.get_command(app)
    yield f"command {path}"
    for parameter in command.params:
        yield from (f"command {path} {spelling}" for spelling in parameter.opts)
    for name, child in getattr(command, "commands", {}).items():
        yield from commands(child, f"{path} {name}")


def dbt_names():
    for name in re.findall(r"'(evalmart_\w+)':", (ROOT / "macros/config.sql").read_text()):
        yield f"var {name}"
    manual = "".join(page.read_text() for page in (ROOT / "docs").glob("*.md"))
    for file in (ROOT / "macros").rglob("*.sql"):
        for name, arguments in re.findall(
            r"macro (\w+)\((.*?)\) -?%}", file.read_text(), re.DOTALL
        ):
            if re.search(rf"\b{name}\b", manual) and name.startswith(PUBLIC_MACROS):
                yield f"macro {name}"
                for argument in re.findall(r"(?:^|,)\s*(\w+)", arguments):
                    yield f"macro {name}({argument})"


def routes():
    sources = [
        ROOT / "python/evalmart" / name for name in ("viewer/app.py", "importers/receiver.py")
    ]
    for source in sources:
        yield from (f"route {path}" for path in re.findall(r'\("(/[^"]*)",', source.read_text()))


def columns():
    """Of the current data folder, which must have been built."""
    from tests.workspace import rows

    found = rows("select table_name, column_name, data_type from information_schema.columns")
    return [f"column {table}.{column} {kind}" for table, column, kind in found]


def without_columns():
    return {*python_names(), *commands(), *dbt_names(), *routes()}


if __name__ == "__main__":
    import tempfile

    from tests.compatibility.stored_home import write_everything
    from tests.judge_server import JudgeServer
    from tests.workspace import workspace

    # Each metric that has scores adds a column, so the folder must hold what the stored ones do.
    with (
        tempfile.TemporaryDirectory() as folder,
        JudgeServer(lambda request: 2) as server,
        workspace(Path(folder), server.env),
    ):
        write_everything()
        lines = without_columns() | set(columns())
    released = set(RELEASED.read_text().splitlines()) if RELEASED.exists() else set()
    RELEASED.write_text("\n".join(sorted(lines | released)) + "\n")
