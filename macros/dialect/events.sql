{# A query for every event. #}
{% macro all_events() %}{{ return(evalmart.dialect('all_events')()) }}{% endmacro %}
{% macro duckdb__all_events() %}
    select * replace (
        cast(trace as json) as trace,
        cast(record as json) as record,
        cast(record_attributes as json) as record_attributes,
        cast(resource_attributes as json) as resource_attributes
    )
    from (
        select * from {{ evalmart.read_batches(evalmart.movable_paths(['landing/runs/*.parquet', 'landing/*.parquet'])) }}
        union all by name
        {{ evalmart.error_if_moved() }}
    )
{% endmacro %}


{# A relation that holds the events in the batches that `batch_query` selects. Join it on batch_id:
   it may hold others, since a filter here makes DuckDB keep all of their text in memory. #}
{% macro events_in_batches(batch_query) %}
    {% set no_batches = 'select batch_id from ' ~ ref('int_evalmart__loads') ~ ' where false' %}
    {{ return(evalmart.dialect('events_in_batches')(no_batches if evalmart.skips_spans() else batch_query)) }}
{% endmacro %}
{% macro duckdb__events_in_batches(batch_query) %}
    {# Naming the files is what keeps a build from opening every batch ever written. #}
    {% set loads = ref('int_evalmart__loads') %}
    {% set files = '' %}
    {% if execute and evalmart.existing('int_evalmart__loads') and not flags.EMPTY %}
        {% set files = evalmart.landing_files(
            'parse_filename(file) in (select file_name from ' ~ loads ~ ' where batch_id in (' ~ batch_query ~ '))'
        ) %}
    {% endif %}
    {{ return(evalmart.read_batches(files)) }}
{% endmacro %}


{# A post-hook. A batch that was copied, or that holds an event twice, gives a row twice on DuckDB.
   A window in the model would have to sort all of its text. #}
{% macro drop_repeated_rows(key) %}{{ return(evalmart.dialect('drop_repeated_rows')(key)) }}{% endmacro %}
{% macro duckdb__drop_repeated_rows(key) %}
    delete from {{ this }} where rowid in (
        select unnest(list(rowid)[2:]) from {{ this }} group by {{ key }} having count(*) > 1
    )
{% endmacro %}


{# A query for the (file_name, batch_id, event_type) that `loads` lacks. `loads` may be none. #}
{% macro unloaded_batches(loads) %}{{ return(evalmart.dialect('unloaded_batches')(loads)) }}{% endmacro %}
{% macro duckdb__unloaded_batches(loads) %}
    {% set is_new = 'parse_filename(file) not in (select file_name from ' ~ loads ~ ')' if loads else 'true' %}
    {% set files = evalmart.landing_files('case when ' ~ is_new ~ ' then evalmart_accept_batch(file) end') %}
    select distinct parse_filename(filename) as file_name, batch_id, event_type
    from {{ evalmart.read_batches(files, with_filename=true) }}
{% endmacro %}


{# An event's size, by which a backlog is taken in slices. #}
{% macro event_byte_count() %}{{ return(evalmart.dialect('event_byte_count')()) }}{% endmacro %}
{% macro duckdb__event_byte_count() -%}
    coalesce(strlen(record_attributes), 0) + coalesce(strlen(record), 0)
{%- endmacro %}
