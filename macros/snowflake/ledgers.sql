{# Requests and calls are kept in the raw schema, so that no target pays for a verdict that another has.
   Each target's model is a view of the shared table. Neither table is ever dropped. #}

{% macro snowflake__shares_ledgers() %}{{ return(true) }}{% endmacro %}


{% macro shared_name(model_name) %}
    {{ return({'int_evalmart__judge_requests': 'JUDGE_REQUESTS', 'evalmart__judge_calls': 'JUDGE_CALLS'}.get(model_name)) }}
{% endmacro %}


{% macro shared_table(model_name) %}
    {% set name = evalmart.shared_name(model_name) %}
    {{ return(name and evalmart.snowflake_layout().raw ~ '.' ~ name) }}
{% endmacro %}


{% macro snowflake__ledger(name) %}
    {% if not execute %}{{ return(none) }}{% endif %}
    {% set exists = evalmart.shared_name(name) in evalmart.raw_objects(evalmart.snowflake_layout()) %}
    {{ return(evalmart.shared_table(name) if exists else none) }}
{% endmacro %}


{# Snowflake fixes a view's columns, so one of `select *` would break when another target adds a column. #}
{% macro show_shared_table(view, table) %}
    {% set columns = evalmart.column_names_of(table) | join(', ') %}
    {% call statement('main') %}create or replace view {{ view }} as select {{ columns }} from {{ table }}{% endcall %}
{% endmacro %}


{# Makes sure that the model's shared table exists and has all of `columns`, a mapping of names to types. #}
{% macro prepare_shared_table(view, columns) %}
    {% set table = evalmart.shared_table(model.name) %}
    {% if not evalmart.ledger(model.name) %}
        {% do run_query('create table if not exists ' ~ table ~ ' (' ~ evalmart.column_definitions(columns) ~ ')') %}
    {% endif %}
    {% set missing = columns | reject('in', evalmart.column_names_of(table)) | list %}
    {% for name in missing %}
        {% do run_query('alter table ' ~ table ~ ' add column if not exists ' ~ name ~ ' ' ~ columns[name]) %}
    {% endfor %}
    {% if missing %}
        {# Readers would otherwise find the views broken for as long as judging takes. #}
        {% do evalmart.show_shared_table(view, table) %}
        {% do evalmart.protect_model() %}
    {% endif %}
{% endmacro %}


{% materialization evalmart_ledger, adapter='snowflake' %}
    {% set view = this.incorporate(type='view') %}
    {% set table = evalmart.shared_table(model.name) %}
    {{ run_hooks(pre_hooks) }}
    {% do evalmart.prepare_shared_table(view, evalmart.request_columns()) %}
    {% set columns = evalmart.request_columns() | join(', ') %}
    {% for requests in [evalmart.new_requests(sql, table), evalmart.reread_requests(table, evalmart.is_changed('record'))] %}
        {% do run_query('insert into ' ~ table ~ ' (' ~ columns ~ ') select ' ~ columns ~ ' from (' ~ requests ~ ') as added') %}
    {% endfor %}
    {% do evalmart.show_shared_table(view, table) %}
    {{ run_hooks(post_hooks) }}
    {{ return({'relations': [view]}) }}
{% endmaterialization %}


{% materialization evalmart_judging, adapter='snowflake' %}
    {% set view = this.incorporate(type='view') %}
    {% set calls = evalmart.shared_table(model.name) %}
    {{ run_hooks(pre_hooks) }}
    {% do evalmart.prepare_shared_table(view, evalmart.call_columns()) %}
    {% set error = evalmart.commit_in_turn([evalmart.insert_python_judge_calls(calls)]) %}
    {% if error %}{% do evalmart.fail(error) %}{% endif %}
    {% if evalmart.is_judging() %}
        {% set pending = '(' ~ evalmart.with_question('(' ~ sql ~ ')') ~ ')' %}
        {% do evalmart.judge_in_batches(calls, pending, this.incorporate(path={'identifier': 'evalmart_answered'})) %}
    {% endif %}
    {% do evalmart.show_shared_table(view, calls) %}
    {{ run_hooks(post_hooks) }}
    {{ return({'relations': [view]}) }}
{% endmaterialization %}
