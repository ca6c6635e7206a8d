"""Where fakesnow's reading of Snowflake SQL differs from Snowflake's documentation."""

import re

from sqlglot import exp

from tests.snowflake.emulator.privileges import NAME, stored

TEMPORARY = re.compile(r"\A(create\s+or\s+replace\s+)temporary\s+(?=view|table)", re.I)
QUOTED_STAGE = re.compile(rf"'@({NAME})'")
# sqlglot would drop the argument that allows repeated keys. values.py defines these functions.
PARSE_JSON = re.compile(r"\b(try_)?parse_json(?=\()", re.I)
NATIVE_EVENTS = re.compile(
    r"table\(snowflake\.local\.get_ai_observability_events\("
    r"\s*'(\w+)',\s*'(\w+)',\s*'(\w+)',\s*'EXTERNAL AGENT'\s*\)\)"
)


def rewrite_text(sql):
    # A test supplies an agent's events as a table of this name.
    sql = NATIVE_EVENTS.sub(r"\1.\2.NATIVE_\3", sql)
    if re.match("put |copy |list ", sql, re.I):
        sql = QUOTED_STAGE.sub(lambda match: "@" + ".".join(stored(match[1])), sql)
    return TEMPORARY.sub(r"\1", PARSE_JSON.sub(r"\1variant_of", sql))


def rewrite_tree(tree):
    for node in reversed(list(tree.dfs())):
        if isinstance(node, exp.PropertyEQ) and isinstance(node.this, exp.Identifier):
            # fakesnow upper-cases the keys of {'k': v} unless they are marked as quoted.
            node.this.set("quoted", True)
        elif isinstance(node, exp.CurrentTransaction):
            node.replace(call("getvariable", exp.Literal.string("txn")))
        elif isinstance(node, exp.ByteLength):
            node.replace(call("strlen", node.this))
        elif isinstance(node, exp.Cast) and node.is_type(*exp.DataType.TEXT_TYPES):
            _read_variant_as_text(node)
    return tree


def call(name, *arguments):
    return exp.Anonymous(this=name, expressions=list(arguments))


def _read_variant_as_text(cast):
    """fakesnow keeps a string's quotes here, and counts from 1 in a chain of brackets."""
    value, path = cast.this, ""
    while isinstance(value, exp.Bracket):
        (step,) = value.expressions
        path = (f'."{step.name}"' if step.is_string else f"[{step.name}]") + path
        value = value.this
    is_parsed = isinstance(value, exp.Anonymous) and value.name.lower().endswith("variant_of")
    if is_parsed or isinstance(value, exp.ToVariant):
        cast.replace(call("variant_text", value, exp.Literal.string(f"${path}")))
