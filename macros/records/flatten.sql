{# A query for `keep` and one text column per field, parsing each JSON column once.
   `fields` is {json column: {field: [keys, first wins]}}. #}
{% macro flatten(relation, keep, fields) %}
    {% set keys = {} %}
    {% for column, mapping in fields.items() %}
        {% do keys.update({column: mapping.values() | sum(start=[]) | unique | list}) %}
    {% endfor %}
    select
        {{ keep | join(', ') }}
        {%- for column, mapping in fields.items() %}
        {%- for field, choices in mapping.items() %},
        coalesce(
            {%- for key in choices %}{{ evalmart.picked('picked_' ~ column, keys[column], key) }}, {% endfor %}null
        ) as {{ field }}
        {%- endfor %}
        {%- endfor %}
    from (
        select
            {{ keep | join(', ') }}
            {%- for column in fields %},
            {{ evalmart.pick(column, keys[column]) }} as picked_{{ column }}
            {%- endfor %}
        from {{ relation }} as unflattened
    ) as picked
{% endmacro %}


{# The named entries of the attribute map. #}
{% macro mapped(names) %}
    {% set entries = evalmart.attribute_map() %}
    {% set chosen = {} %}
    {% for name in names %}{% do chosen.update({name: entries[name]}) %}{% endfor %}
    {{ return(chosen) }}
{% endmacro %}


{# Fields that are named like their keys. #}
{% macro own_keys(names) %}
    {% set fields = {} %}
    {% for name in names %}{% do fields.update({name: [name]}) %}{% endfor %}
    {{ return(fields) }}
{% endmacro %}


{# Events cannot be changed, so a number that overflows a sum or a variance would fail every later build. #}
{% macro finite(text) -%}
    case when abs(try_cast({{ text }} as double)) < 1e100 then try_cast({{ text }} as double) end
{%- endmacro %}


{% macro token_count(text) -%}
    case when try_cast({{ text }} as bigint) between 0 and 1e12 then try_cast({{ text }} as bigint) end
{%- endmacro %}
