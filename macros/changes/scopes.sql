{# Conditions that keep a model to the rows that may have changed. #}

{# With `--defer` the marks may be another target's, which say nothing of what this one has. #}
{% macro open_from() %}
    {% set stored = '(select coalesce(min(open_from), 0) from ' ~ ref('int_evalmart__change_marks') ~ ')' %}
    {{ return(stored if evalmart.existing('int_evalmart__change_marks') else '0') }}
{% endmacro %}


{# A table changes with each `record`, `run` or `day`, or as a whole with `any_run`. #}
{% macro change_scope(kind) %}
    {{ return({
        'record': {'states': 'int_evalmart__record_states', 'key': 'record_id', 'of_row': 'record_id'},
        'run': {'states': 'int_evalmart__group_states', 'key': 'run_id', 'of_row': 'run_id'},
        'any_run': {'states': 'int_evalmart__group_states', 'key': 'run_id', 'of_row': none},
        'day': {'states': 'int_evalmart__group_states', 'key': 'day_key', 'of_row': evalmart.day_key()},
    }[kind]) }}
{% endmacro %}


{# A query for the keys that have changed since the change `since`. #}
{% macro changed_keys(kind, states=none, since=none) -%}
    {%- set scope = evalmart.change_scope(kind) -%}
    select {{ scope.key }} from {{ states or ref(scope.states) }}
    where change_id >= {{ since or evalmart.open_from() }} and {{ scope.key }} is not null
{%- endmacro %}


{% macro is_changed(kind, value=none) -%}
    {{ value or evalmart.change_scope(kind).of_row }} in ({{ evalmart.changed_keys(kind) }})
{%- endmacro %}


{% macro is_on_changed_day() -%}
    record_id in (
        select record_id from {{ ref('int_evalmart__record_states') }} where {{ evalmart.is_changed('day', 'day_key') }}
    )
{%- endmacro %}


{# A query for the rows of `runs_with_baselines` whose comparison may have changed. #}
{% macro changed_run_pairs(condition='true') %}
    select * from ({{ evalmart.runs_with_baselines() }}) as declared where {{ condition }} and {{ evalmart.is_changed('run') }}
{% endmacro %}


{# A query for the rows of a table whose `key` is among `keys`. Rows lie in the order of `time`, so finding
   their times first lets the warehouse skip the text of all older rows. #}
{% macro rows_with(table, key, keys, time) %}
    select * from {{ table }}
    where ({{ key }}, {{ time }}) in (select {{ key }}, {{ time }} from {{ table }} as located where {{ key }} in ({{ keys }}))
{% endmacro %}


{% macro day_key(app_name='app_name', day='day', is_live='is_live') -%}
    {{ evalmart.digest([app_name, day, is_live]) }}
{%- endmacro %}


{# A number that changes with any of the values. Comparing numbers keeps a pass over all history cheap. #}
{% macro digest(values) -%}
    cast(hash({{ values | join(', ') }}) % 1000000000000000000 as bigint)
{%- endmacro %}


{# A post-hook, for what shows only after the states were taken. `records` is a query for record ids. #}
{% macro mark_as_changed(records) %}
    {% if not flags.EMPTY %}
        update {{ ref('int_evalmart__record_states') }}
        set change_id = (select max(change_id) from {{ ref('int_evalmart__change_marks') }})
        where change_id < {{ evalmart.open_from() }} and record_id in ({{ records }})
    {% endif %}
{% endmacro %}
