{# DuckDB holds the text of a whole statement in memory or on disk, so evalmart__records takes a backlog in slices. #}

{% macro backlog_slice_bytes() %}{{ return(600 * 2 ** 20) }}{% endmacro %}


{# A query for the weight of each record in `touched`. Long records count more, since DuckDB works on 2,048 rows at
   once, and so do those that are gathered into one text for the reader. #}
{% macro record_weights(touched) %}
    select
        record_id, first_batch_id,
        cast(size * greatest(least(size / 10000, 25), case when is_gathered then 15 else 1 end) as bigint) as byte_count
    from (
        select
            record_id, min(batch_id) as first_batch_id, sum(byte_count) as size,
            bool_or(has_steps or not is_plain) as is_gathered
        from {{ ref('stg_evalmart__spans') }}
        where record_id in (select record_id from ({{ touched }}))
        group by record_id
    )
{% endmacro %}


{% macro is_backlog(touched) %}
    {% set can_have = evalmart.is_building() and target.type == 'duckdb' and evalmart.is_tracing() and not flags.EMPTY %}
    {{ return(can_have and run_query(
        'select coalesce(sum(byte_count), 0) from (' ~ evalmart.record_weights(touched) ~ ')'
    )[0][0] | int > evalmart.backlog_slice_bytes()) }}
{% endmacro %}


{# A post-hook. The highest load id says what the model has taken in, so the slices' are negative until all are there. #}
{% macro read_backlog() %}
    {% if not execute or target.type != 'duckdb' %}{{ return('') }}{% endif %}
    {% set last = run_query(
        'select coalesce(max(load_id), 0) from ' ~ this ~ ' where reading_version = ' ~ evalmart.reading_version()
    )[0][0] | int %}
    {% set touched = evalmart.touched_spans(last, true) %}
    {% if evalmart.is_backlog(touched) %}
        {% set sized = 'select *, row_number() over (order by first_batch_id) as position from ('
            ~ evalmart.record_weights(touched) ~ ')' %}
        {% set slices = evalmart.in_slices('evalmart_backlog', sized, 'position', evalmart.backlog_slice_bytes()) %}
        {% do run_query(
            'create or replace temporary table evalmart_backlog as select spans.*, slice_number from (' ~ touched
            ~ ') as spans inner join evalmart_backlog using (record_id) order by slice_number'
        ) %}
        {% do run_query('delete from ' ~ this ~ ' where record_id in (select record_id from evalmart_backlog)') %}
        {% for slice in slices %}
            {% do run_query(
                'insert into ' ~ this ~ ' by name select * replace (-load_id as load_id) from ('
                ~ evalmart.traced_records(slice.query) ~ ')'
            ) %}
        {% endfor %}
        {% do run_query('drop table evalmart_backlog') %}
    {% endif %}
    update {{ this }} set load_id = -load_id where load_id < 0
{% endmacro %}
