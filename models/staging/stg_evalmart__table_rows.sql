{{ evalmart.track_settings('view') }}

with given_rows as (
    {{ evalmart.table_rows() }}
    {% for entry in evalmart.as_list(evalmart.setting('tables')) %}
        union all
        {{ evalmart.table_rows(entry, loop.index) }}
    {% endfor %}
),

keyed as (
    select
        *,
        {{ evalmart.table_run_id('app_name', "coalesce(run_name, 'unnamed')") }} as run_id,
        {{ evalmart.row_keys() }}
    from given_rows
)

select
    -- Rows that share an input are trials of it, and each is a record. Another answer has another
    -- id, so that people's ratings of the old one do not pass to it.
    md5(
        run_id || md5(input_key) || answer_key
        || cast(row_number() over (partition by run_id, input_key, answer_key order by revision) as varchar)
    ) as record_id,
    run_id,
    coalesce(run_name, 'unnamed') as run_name,
    app_name,
    case when not is_keyed_by_messages then input_key end as input_id,
    {{ evalmart.row_content() | join(', ') }},
    revision,
    table_position
from keyed
