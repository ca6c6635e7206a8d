{# DuckDB holds the text of a whole statement in memory, so a backlog is planned and judged a slice at a time. #}

{# Stores the rows of `sized`, a query with a `byte_count`, in a temporary table. Returns each slice's
   `query`, and the `first` and `last` of its values of `order`. #}
{% macro in_slices(table, sized, order, slice_bytes=48 * 2 ** 20) %}
    {% set statement %}
        create or replace temporary table {{ table }} as
        select *, sum(byte_count) over (order by {{ order }}) // {{ slice_bytes }} as slice_number
        from ({{ sized }}) as sized
        order by slice_number
    {% endset %}
    {% do run_query(statement) %}
    {% set slices = [] %}
    {% for number, first, last in run_query(
        'select slice_number, min(' ~ order ~ '), max(' ~ order ~ ') from ' ~ table ~ ' group by 1 order by 1'
    ) %}
        {% set query = 'select * from ' ~ table ~ ' where slice_number = ' ~ number | int %}
        {% do slices.append({'query': query, 'first': first | int, 'last': last | int}) %}
    {% endfor %}
    {{ return(slices) }}
{% endmacro %}


{# The slices of `wanted`, a query with a row for each record_id and metric. A record's rows stay together, and
   records are taken in the order in which they are stored. #}
{% macro record_slices(wanted) %}
    {% do run_query('create or replace temporary table evalmart_wanted as ' ~ wanted) %}
    {# With `--empty` a ref is a subquery, which has no rowid. #}
    {% if flags.EMPTY %}{{ return([]) }}{% endif %}
    {% set first, last = run_query(
        'select min(rowid), max(rowid) from ' ~ ref('evalmart__records') ~ ' semi join evalmart_wanted using (record_id)'
    )[0] %}
    {% if first is none %}{{ return([]) }}{% endif %}
    {% set byte_count -%}
        coalesce(list_sum(list_transform(retrieved_contexts, lambda context: strlen(context))), 0)
        {%- for name in ['input', 'output', 'ground_truth_output', 'arguments', 'dataset_row', 'messages', 'tool_calls'] %}
        + coalesce(strlen({{ name }}), 0)
        {%- endfor %}
    {%- endset %}
    {% set sized %}
        select
            wanted.*,
            records.position,
            (4000 + coalesce(sessions.byte_count, records.byte_count))
            * greatest(coalesce(json_array_length(wanted.metric, 'judges'), 1), 1)
            * case when wanted.baseline_record_id is null then 1 else 4 end as byte_count
        from evalmart_wanted as wanted
        inner join (
            select record_id, position, {{ byte_count }} as byte_count
            from {{ evalmart.records_between({'first': first | int, 'last': last | int}) }}
        ) as records on wanted.record_id = records.record_id
        left join (
            select session_key, sum({{ byte_count }}) as byte_count from {{ evalmart.records_in_sessions() }}
            where session_key in (select session_key from evalmart_wanted where session_key is not null)
            group by session_key
        ) as sessions on wanted.session_key = sessions.session_key
    {% endset %}
    {{ return(evalmart.in_slices('evalmart_wanted', sized, 'position')) }}
{% endmacro %}


{# A join on the id alone would read the text of every record. #}
{% macro records_between(slice) -%}
    (select *, rowid as position from {{ ref('evalmart__records') }} where rowid between {{ slice.first }} and {{ slice.last }})
{%- endmacro %}


{# For an incremental model, a condition on record_id. `wanted` is a query for the records whose text it is about to
   read. If they are too many, the condition is false, and lists the slices for the post-hook `take_slices`. #}
{% macro is_in_slice(wanted) %}
    {% if target.type != 'duckdb' or not evalmart.is_building() %}{{ return('true') }}{% endif %}
    {% set slices = evalmart.record_slices(
        'select record_id, null::varchar as metric, null::varchar as session_key, null as baseline_record_id from ('
        ~ wanted ~ ')'
    ) %}
    {% do run_query('drop table evalmart_wanted') %}
    {% set ranges = zip(slices | map(attribute='first'), slices | map(attribute='last')) | list %}
    {{ return('true' if slices | length < 2 else evalmart.slice_mark() ~ tojson(ranges) ~ '*/') }}
{% endmacro %}


{# No text of a user's can hold this. #}
{% macro slice_mark() %}{{ return('false /* slices of ' ~ invocation_id ~ ': ') }}{% endmacro %}


{% macro take_slices() %}
    {% if execute and evalmart.slice_mark() in compiled_code %}
        {% set before, rest = compiled_code.split(evalmart.slice_mark()) %}
        {% set ranges, after = rest.split('*/', 1) %}
        {% set key = config.get('unique_key') %}
        {% for first, last in fromjson(ranges) %}
            {% set records = evalmart.records_between({'first': first, 'last': last}) %}
            {% set statement %}
                create or replace temporary table evalmart_slice as
                {{ before }} record_id in (select record_id from {{ records }}) {{ after }};
                delete from {{ this }} where {{ key }} in (select {{ key }} from evalmart_slice);
                insert into {{ this }} by name from evalmart_slice;
                drop table evalmart_slice
            {% endset %}
            {% do run_query(statement) %}
        {% endfor %}
    {% endif %}
    {{ return('') }}
{% endmacro %}
