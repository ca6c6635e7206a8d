{# A list of texts from text that holds a JSON array. Any other text is a list of one; NULL stays NULL. #}
{% macro text_list(text) %}{{ return(evalmart.dialect('text_list')(text)) }}{% endmacro %}
{% macro duckdb__text_list(text) -%}
    case
        when starts_with(ltrim({{ text }}), '[')
            then coalesce(cast(try(json_extract_string({{ text }}, '$[*]')) as varchar[]), [{{ text }}])
        when {{ text }} is not null then [{{ text }}]
    end
{%- endmacro %}


{# The same from a user's column, which may be a list, JSON or text. #}
{% macro column_as_text_list(column) %}{{ return(evalmart.text_list(evalmart.column_as_json(column))) }}{% endmacro %}


{# Aggregate: a group's lists joined in order, without repeats; NULL if all are NULL. #}
{% macro merge_lists(list, order_by) %}{{ return(evalmart.dialect('merge_lists')(list, order_by)) }}{% endmacro %}
{% macro duckdb__merge_lists(list, order_by) -%}
    list_transform(
        [flatten(list({{ list }} order by {{ order_by }}) filter (where {{ list }} is not null))],
        lambda merged: list_select(merged, list_sort(list_distinct([list_position(merged, item) for item in merged])))
    )[1]
{%- endmacro %}


{# Aggregate: a group's distinct values as a list, without NULLs. #}
{% macro distinct_list(value) %}{{ return(evalmart.dialect('distinct_list')(value)) }}{% endmacro %}
{% macro duckdb__distinct_list(value) -%}
    list_distinct(list({{ value }}))
{%- endmacro %}
