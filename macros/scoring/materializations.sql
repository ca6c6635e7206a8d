{# DuckDB's forms of the two append-only tables. Neither is ever dropped, whatever the flags. #}

{% materialization evalmart_ledger, default %}
    {% set ledger = this.incorporate(type='table') %}
    {{ run_hooks(pre_hooks) }}
    {% do evalmart.add_missing_columns(ledger, evalmart.request_columns()) %}
    {% do evalmart.create_request_ledger(ledger) %}
    {% set is_old = 'coalesce(reading_version, 1) < ' ~ evalmart.reading_version() %}
    {% set old = 'select record_id from ' ~ ledger ~ ' where ' ~ is_old ~ ' and ' ~ evalmart.is_changed('record') %}
    {% for slice in evalmart.record_slices(sql) %}
        {% do evalmart.store_requests(ledger, evalmart.new_requests(slice.query, ledger, evalmart.records_between(slice))) %}
    {% endfor %}
    {% if run_query(old ~ ' limit 1') | length %}
        {% set stale = evalmart.stale_requests(ledger, 'record_id in (' ~ old ~ ')') %}
        {% for slice in evalmart.record_slices('select * exclude (stored) from (' ~ stale ~ ')') %}
            {% set is_in_slice = 'record_id in (select record_id from (' ~ slice.query ~ '))' %}
            {% set reread = evalmart.reread_requests(ledger, is_in_slice, evalmart.records_between(slice)) %}
            {% do evalmart.store_requests(ledger, reread) %}
        {% endfor %}
    {% endif %}
    {% do run_query('drop table evalmart_wanted') %}
    {{ return(evalmart.finish_table(ledger, post_hooks)) }}
{% endmaterialization %}


{# A ledger of the first release is copied once, in a transaction, into one whose text is compressed. #}
{% macro create_request_ledger(ledger) %}
    {% set columns = evalmart.column_definitions(dict(evalmart.request_columns(), fields='varchar using compression zstd')) %}
    {% set is_plain = load_cached_relation(ledger) and run_query(
        'from duckdb_tables() where ' ~ evalmart.is_table_named(ledger) ~ " and sql not ilike '%using compression%'"
    ) | length %}
    {% set draft = make_intermediate_relation(ledger) %}
    {% call statement('main') %}
        {% if is_plain %}
            create or replace table {{ draft }} ({{ columns }});
            insert into {{ draft }} by name from {{ ledger }};
            drop table {{ ledger }};
            alter table {{ draft }} rename to {{ adapter.quote(ledger.identifier) }}
        {% else %}
            create table if not exists {{ ledger }} ({{ columns }})
        {% endif %}
    {% endcall %}
    {% do adapter.commit() %}
{% endmacro %}


{# A record's requests mostly repeat its text, which takes no room if they lie side by side. #}
{% macro store_requests(ledger, requests) %}
    {% call statement('main') %}insert into {{ ledger }} by name from ({{ requests }}) order by record_id{% endcall %}
    {% do adapter.commit() %}
{% endmacro %}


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
    {% do adapter.commit() %}
    {% do evalmart.judge_in_slices(calls, sql) if evalmart.is_judging() %}
    {{ return(evalmart.finish_table(calls, post_hooks)) }}
{% endmaterialization %}


{% macro judge_in_slices(calls, pending) %}
    {% set unanswered %}
        select
            *,
            4000 + 4 * estimated_prompt_tokens as byte_count,
            count(*) over () as pending_count,
            {{ evalmart.spent_usd_today(calls) }} as spent_usd_today
        from ({{ pending }}) as pending
        anti join (from {{ calls }} where {{ evalmart.is_final('status') }}) using (request_key)
    {% endset %}
    {% for slice in evalmart.in_slices('evalmart_queue', unanswered, 'queue_place') %}
        {# A real table in between: DuckDB may evaluate a function once for each use of its result,
           and a sparse filter would hand it batches too small to keep the judge busy. #}
        {% call statement('judge') %}
            create or replace temporary table evalmart_answered as
            select
                request_key, app_name, judge_name, metric_name, usd_per_credit,
                {{ evalmart.udf('call_judges') }}({{ evalmart.judge_request('spent_usd_today', 'pending_count') }}) as reply
            from (
                from ({{ evalmart.with_question('(' ~ slice.query ~ ')') }})
                order by queue_place
                -- Without a limit, the sort of a subquery may be optimized away.
                limit 1000000000000
            ) as queue;
            {{ evalmart.insert_replies(calls, 'evalmart_answered') }};
            drop table evalmart_answered
        {% endcall %}
        {% do adapter.commit() %}
    {% endfor %}
    {% do run_query('drop table evalmart_queue') %}
{% endmacro %}


{# A condition on duckdb_tables(). #}
{% macro is_table_named(table) -%}
    (database_name, schema_name, table_name) = (
        {{ evalmart.literal(table.database) }}, {{ evalmart.literal(table.schema) }}, {{ evalmart.literal(table.identifier) }}
    )
{%- endmacro %}


{% macro add_missing_columns(table, columns) %}
    {% set stored = evalmart.column_names_of(table) if load_cached_relation(table) else columns %}
    {% for name, type in columns.items() if name not in stored %}
        {% do run_query('alter table ' ~ table ~ ' add column ' ~ name ~ ' ' ~ type) %}
    {% endfor %}
{% endmacro %}
