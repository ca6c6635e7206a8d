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
{% macro column_as_text_list(column) %}{{ return(evalmart.dialect('column_as_text_list')(column)) }}{% endmacro %}
{% macro duckdb__column_as_text_list(column) -%}
    {{ evalmart.text_list('json_extract_string(to_json(' ~ column ~ "), '$')") }}
{%- endmacro %}


{# The attributes `<prefix>0<suffix>`, `<prefix>1<suffix>` ... as a list; NULL if there are none. #}
{% macro indexed_texts(column, prefix, suffix) %}{{ return(evalmart.dialect('indexed_texts')(column, prefix, suffix)) }}{% endmacro %}
{% macro duckdb__indexed_texts(column, prefix, suffix) -%}
    nullif([
        numbered.text for numbered in list_sort([
            {'at': try_cast(entry.key[{{ prefix | length + 1 }}:-{{ suffix | length + 1 }}] as integer), 'text': entry.value}
            for entry in map_entries(json_transform({{ column }}, '"MAP(VARCHAR, VARCHAR)"'))
            if starts_with(entry.key, '{{ prefix }}') and ends_with(entry.key, '{{ suffix }}')
        ])
    ], [])
{%- endmacro %}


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
