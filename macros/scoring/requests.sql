{# The JSON of a built-in or declared metric. The UDF fails the build if the judge cannot do it. #}
{% macro metric_definition(name, judge) -%}
    {{ evalmart.udf('describe_metric') }}(
        {{ evalmart.literal(name) }},
        {{ evalmart.literal(tojson(evalmart.setting('metrics'))) }},
        {{ evalmart.literal(judge) }},
        {{ evalmart.literal(evalmart.warehouse_name()) }}
    )
{%- endmacro %}


{# One of the two append-only tables, or none before its first build. Reading it so avoids a cycle. #}
{% macro ledger(name) %}{{ return(evalmart.dialect('ledger')(name)) }}{% endmacro %}
{% macro duckdb__ledger(name) %}{{ return(evalmart.existing(name)) }}{% endmacro %}


{# A query for the calls made so far, also before there is a table of them. #}
{% macro calls_so_far() %}
    {% set calls = evalmart.ledger('evalmart__judge_calls') %}
    {{ return('select * from ' ~ calls if calls else evalmart.no_judge_calls()) }}
{% endmacro %}


{# A call with such a status is the judge's last word: the request is never sent again. #}
{% macro is_final(status) -%}
    {{ status }} not in ('failed', 'halted')
{%- endmacro %}


{# Records in the sample have a hash below this text, so raising the rate only adds records. #}
{% macro sample_limit(rate) %}
    {% set share = rate | float(-1) %}
    {% if execute and not 0 <= share <= 1 %}
        {% do evalmart.fail("sample_rate must be a number from 0 to 1, not '" ~ rate ~ "'.") %}
    {% endif %}
    {{ return('g' if share >= 1 else '%08x' % (share * 16 ** 8) | int) }}
{% endmacro %}
