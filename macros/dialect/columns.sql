{# Text that spells a time, as a UTC timestamp. A plain cast would ignore an offset such as +02:00. #}
{% macro text_to_utc(text) -%}
    case
        when substr({{ text }}, 11) like '%+%' or substr({{ text }}, 11) like '%-%'
            then {{ evalmart.dialect('zoned_text_to_utc')(text) }}
        else cast(nullif(trim({{ text }}), '') as timestamp)
    end
{%- endmacro %}
{% macro duckdb__zoned_text_to_utc(text) -%}
    {{ evalmart.to_utc('cast(' ~ text ~ ' as timestamptz)', 'timestamp with time zone') }}
{%- endmacro %}
{% macro snowflake__zoned_text_to_utc(text) -%}
    {{ evalmart.to_utc('cast(' ~ text ~ ' as timestamp_tz)', 'timestamp_tz') }}
{%- endmacro %}


{# A new column's name, quoted in the letter case that an unquoted name finds. #}
{% macro column_alias(name) %}{{ return(evalmart.dialect('column_alias')(name)) }}{% endmacro %}
{% macro duckdb__column_alias(name) %}{{ return(evalmart.identifier(name)) }}{% endmacro %}
{% macro snowflake__column_alias(name) %}{{ return(evalmart.identifier(name | upper)) }}{% endmacro %}
