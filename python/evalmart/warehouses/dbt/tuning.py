"""Spare dbt the work that it repeats for every node and statement, which is most of a small build.

Each patch leaves dbt's results as they are, and is left out where dbt lacks what it replaces.
"""

import gc
import marshal
from collections.abc import Callable
from contextlib import suppress
from functools import cache, cached_property, lru_cache
from typing import Any

from evalmart.warehouses.dbt.cache import Shelf

_TEMPLATES = Shelf("templates", size=4000)
# The one event of debug level that `runner` listens for.
_ALWAYS_FIRED = "CommandCompleted"


@cache
def tune_process() -> None:
    # dbt's modules make many objects that stay for good.
    gc.disable()
    try:
        import dbt.cli.main  # noqa: F401
    finally:
        gc.freeze()
        gc.set_threshold(50_000, 20, 20)
        gc.enable()
    for patch in PATCHES:
        with suppress(ImportError, AttributeError):
            patch()


def _compile_templates_once() -> None:
    from dbt_common.clients.jinja import MacroFuzzEnvironment

    compile_anew = MacroFuzzEnvironment.compile
    compiled: dict[tuple[type, str], Any] = {}
    prune_once = cache(_TEMPLATES.prune)

    def load(environment: Any, source: str) -> Any:
        # The other kind renders settings, and the text of one may be a password.
        if type(environment) is not MacroFuzzEnvironment:
            return compile_anew(environment, source)
        if stored := _TEMPLATES.read(source):
            return marshal.loads(stored)
        code = compile_anew(environment, source)
        _TEMPLATES.write(source, marshal.dumps(code))
        prune_once()
        return code

    def compile_once(environment: Any, source: Any, *args: Any, **options: Any) -> Any:
        if args or options or not isinstance(source, str):
            return compile_anew(environment, source, *args, **options)
        key = type(environment), source
        if key not in compiled:
            compiled[key] = load(environment, source)
        return compiled[key]

    MacroFuzzEnvironment.compile = compile_once


def _parse_templates_once() -> None:
    """dbt parses each macro twice for every set of vars, and only reads the trees."""
    from dbt_common.clients.jinja import MacroFuzzEnvironment

    parse_anew = MacroFuzzEnvironment.parse
    trees: dict[tuple[type, str], Any] = {}

    def parse_once(environment: Any, source: str, *args: Any, **options: Any) -> Any:
        if args or options:
            return parse_anew(environment, source, *args, **options)
        key = type(environment), source
        if key not in trees:
            trees[key] = parse_anew(environment, source)
        return trees[key]

    MacroFuzzEnvironment.parse = parse_once


def _copy_plain_defaults() -> None:
    """For dbt's JSON schemas, mashumaro compiles a class to serialize each field's default."""
    from mashumaro.jsonschema import schema

    serialize = schema._default

    def default(kind: Any, value: Any, *args: Any, **options: Any) -> Any:
        is_plain = value is None or type(value) in (bool, int, str)
        return value if is_plain else serialize(kind, value, *args, **options)

    schema._default = default


def _bind_macros_quickly() -> None:
    """Each node, hook and adapter call gets a context with an object for every macro there is."""
    from dbt.clients.jinja import MacroGenerator
    from dbt.context.macros import MacroNamespace, MacroNamespaceBuilder

    build_anew = MacroNamespaceBuilder.build_namespace
    search_order = MacroNamespace._search_order
    builder = vars(MacroNamespaceBuilder("root", "own", None, []))
    if set(vars(MacroGenerator(None))) != {"macro", "context", "node", "stack"} or not (
        {"internal_package_names", "internal_packages", "packages", "locals", "globals"}
        | {"search_package", "root_package", "node", "thread_ctx"}
    ).issubset(builder):
        return

    class BoundMacro(MacroGenerator):  # type: ignore[misc]
        __slots__ = ("context", "macro", "node", "stack")
        _function: Any = None

        def __init__(self, macro: Any, context: Any, node: Any, stack: Any) -> None:
            self.macro = macro
            self.context = context
            self.node = node
            self.stack = stack

        def get_macro(self) -> Any:
            # The function looks names up in the context as it runs, so it sees later changes.
            if self._function is None:
                self._function = super().get_macro()
            return self._function

    class FlatNamespace(dict[str, Any], MacroNamespace):  # type: ignore[misc]
        """A real dict, which a context copies without a call for each name."""

    def build_namespace(self: Any, macros_by_package: Any, ctx: Any) -> Any:
        node, stack = self.node, self.thread_ctx
        for package, macros in macros_by_package.items():
            bound = {name: BoundMacro(macro, ctx, node, stack) for name, macro in macros.items()}
            if package in self.internal_package_names:
                self.internal_packages[package] = bound
            elif bound:
                self.packages[package] = bound
                if package == self.search_package:
                    self.locals.update(bound)
                elif package == self.root_package:
                    self.globals.update(bound)
        layered, flat = build_anew(self, {}, ctx), FlatNamespace()
        flat.__dict__ = vars(layered)
        for layer in reversed(list(search_order(layered))):
            flat.update(layer)
        return flat

    MacroNamespaceBuilder.build_namespace = build_namespace


def _skip_unlogged_events() -> None:
    """Each statement makes several protobuf messages of debug level, even if no log takes them."""
    from dbt_common.events.base_types import BaseEvent, EventLevel
    from dbt_common.events.event_manager import EventManager

    fill, fire, debug = BaseEvent.__init__, EventManager.fire_event, EventLevel.DEBUG
    verbose = (debug, EventLevel.TEST)

    def put_off(event: Any, *args: Any, **fields: Any) -> None:
        vars(event)["_given"] = args, fields

    def message_of(event: Any) -> Any:
        args, fields = vars(event)["_given"]
        fill(event, *args, **fields)
        return vars(event)["pb_msg"]

    def fire_event(manager: Any, e: Any, level: Any = None, *args: Any, **options: Any) -> None:
        if (
            (level or e.level_tag()) != debug
            or type(e).__name__ == _ALWAYS_FIRED
            or any((*args, *options.values()))
            or any(getattr(logger, "level", debug) in verbose for logger in manager.loggers)
        ):
            fire(manager, e, level, *args, **options)

    BaseEvent.pb_msg = cached_property(message_of)
    BaseEvent.pb_msg.__set_name__(BaseEvent, "pb_msg")
    BaseEvent.__init__ = put_off
    EventManager.fire_event = fire_event


def _match_relations_by_name_first() -> None:
    """To find one table, dbt compares each part of the name of every table in the schema."""
    from dbt.adapters.duckdb.impl import DuckDBAdapter

    match = DuckDBAdapter._make_match

    def match_namesakes(
        adapter: Any, relations: list[Any], database: str, schema: str, identifier: str | None
    ) -> Any:
        if isinstance(identifier, str):
            name = identifier.lower().strip('"')
            relations = [r for r in relations if name in str(r.path.identifier).lower()]
        return match(adapter, relations, database, schema, identifier)

    DuckDBAdapter._make_match = match_namesakes


def _share_date_tables() -> None:
    """For the result of each statement, agate builds the same tables of date words again."""
    import parsedatetime

    parsedatetime.Constants = lru_cache(parsedatetime.Constants)


PATCHES: tuple[Callable[[], None], ...] = (
    _compile_templates_once,
    _parse_templates_once,
    _copy_plain_defaults,
    _bind_macros_quickly,
    _skip_unlogged_events,
    _match_relations_by_name_first,
    _share_date_tables,
)
