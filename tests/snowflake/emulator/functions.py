"""Python UDFs, run from their real DDL and uploaded code, and a stand-in for AI_COMPLETE."""

import json
import re
import sys
import uuid
import zipfile
from pathlib import Path
from types import SimpleNamespace
from unittest import mock

import pandas as pd
import pyarrow as pa
from fakesnow.transforms import stage

from tests.snowflake.emulator import rules
from tests.snowflake.emulator.commands import handles
from tests.snowflake.emulator.privileges import NAME, refusal, stored

FORBIDDEN_KEYWORDS = re.compile(
    r'"(minimum|maximum|exclusiveM\w+|multipleOf|m..Length|format|m..Items|uniqueItems|contains'
    r'|m..Contains|patternProperties|m..Properties|propertyNames)": *(?!\{ *"type")'
)


def register(account, function, arity, **options):
    """Make a Python function callable from SQL, and return the name that it has there."""
    name = f"_udf_{uuid.uuid4().hex}"
    # DuckDB counts a callable's parameters, so *args will not do.
    arguments = ", ".join(f"a{index}" for index in range(arity))
    counted = eval(f"lambda {arguments}: function({arguments})", {"function": function})
    options |= {"null_handling": "special", "side_effects": True}
    account.duck.create_function(name, counted, ["VARCHAR"] * arity, "VARCHAR", **options)
    return name


def install_cortex(account):
    def complete(model, prompt, response_format):
        if FORBIDDEN_KEYWORDS.search(response_format):
            raise ValueError(f"invalid response_format: {response_format}")
        # An object keeps no order.
        schema = json.loads(response_format, object_pairs_hook=lambda p: dict(sorted(p)))["schema"]
        account.cortex_calls.append(SimpleNamespace(model=model, prompt=prompt, schema=schema))
        try:
            if model in account.model_errors:
                raise ValueError(account.model_errors[model])
            output = [{"raw_message": account.cortex(model, prompt, schema), "type": "json"}]
        except ValueError as error:
            return json.dumps({"value": None, "error": str(error)})
        usage = {"prompt_tokens": 100, "completion_tokens": 20, "total_tokens": 120}
        value = {"model": model, "created": 0, "structured_output": output, "usage": usage}
        # Snowflake's own code expects either, so the calls take turns.
        is_text = len(account.cortex_calls) % 2
        return json.dumps({"value": json.dumps(value) if is_text else value, "error": None})

    inner = register(account, complete, 3)
    account.duck.execute(f"""
        create macro ai_complete(model, prompt, model_parameters := null,
            response_format := null, show_details := false, return_error_details := false)
        as case when show_details and return_error_details
            then {inner}(model, prompt, to_json(response_format)::text)::json
            else error('only the detailed form of AI_COMPLETE is emulated') end""")


@handles(rf"create or replace function ({NAME})\((.*?)\)(.*?language python.*?)\$\$(.*)\$\$")
def create_function(account, role, name, parameters, options, body):
    arguments = [parameter.split()[0] for parameter in parameters.split(",")]
    if reserved := rules.RESERVED.intersection(arguments):
        raise rules.compile_error(f"syntax error, unexpected {reserved}")
    account.privileges.create(role, "FUNCTION", stored(name))
    if imports := re.search(rf"imports = \('@({NAME})/(.*?)'\)", options):
        archive = Path(stage.internal_dir(".".join(stored(imports[1])))) / imports[2]
        if not zipfile.is_zipfile(archive):
            raise refusal(f"Remote file '{imports[2]}' was not found.", 100112)
    scope = {}
    exec(body, scope)
    handler = scope[re.search(r"handler = '(\w+)'", options)[1]]
    aliases = dict(re.findall(rf"secrets = \('(\w+)' = ({NAME})\)", options))
    secrets = SimpleNamespace(
        get_generic_secret_string=lambda alias: account.secrets[stored(aliases[alias])]
    )
    assert handler._sf_vectorized_input is pd.DataFrame
    size = getattr(handler, "_sf_max_batch_size", 2048)

    def run(*columns):
        frame = pd.DataFrame({i: pd.array(c.to_pylist(), "string") for i, c in enumerate(columns)})
        results = []
        sys.modules["_snowflake"] = (
            secrets if aliases else sys.modules.get("_snowflake", mock.Mock())
        )
        for start in range(0, len(frame), size):
            results.extend(handler(frame.iloc[start : start + size].reset_index(drop=True)))
        return pa.array(results, pa.string(), from_pandas=True)

    inner = register(account, run, len(arguments), type="arrow")
    signature = f"({', '.join(arguments)})"
    account.duck.cursor().execute(
        f"create or replace macro {name}{signature} as {inner}{signature}"
    )


@handles(rf"drop function if exists ({NAME})\(.*\)")
def drop_function(account, role, name):
    account.duck.cursor().execute(f"drop macro if exists {name}")
