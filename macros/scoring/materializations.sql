{# DuckDB's forms of the two append-only tables. Neither is ever dropped, whatever the flags. #}

{% materialization evalmart_ledger, default %}
    {% set relation = this.incorporate(type='table') %}
    {{ run_hooks(pre_hooks) }}
    {% do evalmart.add_missing_columns(relation, evalmart.request_columns()) %}
    {% call statement('main') %}
        {% if load_cached_relation(this) %}insert into {{ relation }} by name{% else %}create table {{ relation }} as{% endif %}
        select * from ({{ sql }}) as new_rows
    {% endcall %}
    {{ run_hooks(post_hooks) }}
    {% do adapter.commit() %}
    {{ return({'relations': [relation]}) }}
{% endmaterialization %}


{# The model selects what is to be judged, and the judge is called here alone. So `dbt show`,
   tests and compiled SQL cannot reach a judge. #}
{% materialization evalmart_judging, default %}
    {% set calls = this.incorporate(type='table') %}
    {{ run_hooks(pre_hooks) }}
    {% do evalmart.add_missing_columns(calls, evalmart.call_columns()) %}
    {% call statement('main') %}
        create table if not exists {{ calls }} as {{ evalmart.no_judge_calls() }};
        {{ evalmart.insert_python_judge_calls(calls) }}
    {% endcall %}
    {% if evalmart.is_judging() %}
        {# A real table in between: DuckDB may evaluate a function once for each use of its result,
           and a sparse filter would hand it batches too small to keep the judge busy. #}
        {% call statement('judge') %}
            create or replace temporary table evalmart_answered as
            select
                request_key, app_name, judge_name, metric_name, usd_per_credit,
                {{ evalmart.udf('call_judges') }}(
                    {{ evalmart.judge_request(evalmart.spent_usd_today(calls), 'pending_count') }}
                ) as reply
            from (
                select *, count(*) over () as pending_count from ({{ sql }}) as pending
                where request_key not in (select request_key from {{ calls }} where {{ evalmart.is_final('status') }})
                order by queue_place
                -- Without a limit, the sort of a subquery may be optimized away.
                limit 1000000000000
            ) as queue;
            {{ evalmart.insert_replies(calls, 'evalmart_answered') }};
            drop table evalmart_answered
        {% endcall %}
    {% endif %}
    {{ run_hooks(post_hooks) }}
    {% do adapter.commit() %}
    {{ return({'relations': [calls]}) }}
{% endmaterialization %}


{% macro add_missing_columns(table, columns) %}
    {% set stored = evalmart.column_names_of(table) if load_cached_relation(table) else columns %}
    {% for name, type in columns.items() if name not in stored %}
        {% do run_query('alter table ' ~ table ~ ' add column ' ~ name ~ ' ' ~ type) %}
    {% endfor %}
{% endmacro %}
