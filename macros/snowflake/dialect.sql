{# Snowflake's forms of the expressions in macros/dialect/, which describes each. #}

{% macro snowflake__udf(name) %}{{ return(evalmart.snowflake_layout().raw ~ '.evalmart_' ~ name) }}{% endmacro %}

{% macro snowflake__utc_now() %}{{ return('sysdate()') }}{% endmacro %}

{% macro snowflake__to_utc(column, data_type) %}
    {% set is_zoned = data_type.startswith(('timestamp_tz', 'timestamp_ltz')) %}
    {{ return('cast(' ~ ("convert_timezone('UTC', " ~ column ~ ')' if is_zoned else column) ~ ' as timestamp_ntz)') }}
{% endmacro %}


{# A VARIANT is stored parsed, so there is nothing to gain from picking keys together. #}
{% macro snowflake__pick(column, keys) %}{{ return(column) }}{% endmacro %}

{% macro snowflake__picked(column, keys, key) -%}
    {{ column }}:"{{ key }}"::varchar
{%- endmacro %}

{% macro snowflake__json_text(text, path) -%}
    try_parse_json({{ text }}, 'd'){% for step in path %}[{{ step if step is number else evalmart.literal(step) }}]{% endfor %}::varchar
{%- endmacro %}

{% macro snowflake__json_object(fields) -%}
    to_json(object_construct_keep_null(
        {%- for key, value in fields.items() %}{{ evalmart.literal(key) }}, {{ value }}{{ ', ' if not loop.last }}{% endfor -%}
    ))
{%- endmacro %}

{% macro snowflake__parse_json(text) -%}
    try_parse_json({{ text }}, 'd')
{%- endmacro %}


{# These call evalmart_udfs/shapes.py. #}
{% macro snowflake__sole_value(text) -%}
    {{ evalmart.udf('sole_value') }}({{ text }})
{%- endmacro %}

{% macro snowflake__attributes_under(column, prefix) -%}
    {{ evalmart.udf('attributes_under') }}(to_json({{ column }}), {{ evalmart.literal(prefix) }})
{%- endmacro %}

{% macro snowflake__last_user_text(text) -%}
    {{ evalmart.udf('last_user_text') }}({{ text }})
{%- endmacro %}

{% macro snowflake__text_list(text) -%}
    parse_json({{ evalmart.udf('text_list') }}({{ text }}))::array
{%- endmacro %}

{% macro snowflake__column_as_text_list(column) -%}
    {{ evalmart.text_list('to_variant(' ~ column ~ ')::varchar') }}
{%- endmacro %}

{% macro snowflake__indexed_texts(column, prefix, suffix) -%}
    parse_json({{ evalmart.udf('indexed_texts') }}(to_json({{ column }}), {{ evalmart.literal(prefix) }}, {{ evalmart.literal(suffix) }}))::array
{%- endmacro %}

{% macro snowflake__merge_lists(list, order_by) -%}
    parse_json({{ evalmart.udf('without_repeats') }}(to_json(array_agg({{ list }}) within group (order by {{ order_by }}))))::array
{%- endmacro %}

{% macro snowflake__distinct_list(value) -%}
    array_agg(distinct {{ value }})
{%- endmacro %}
