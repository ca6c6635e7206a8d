{{ evalmart.track_settings('view') }}
{% set microseconds = dbt.datediff("cast('2020-01-01' as timestamp)", 'started_at', 'microsecond') | trim %}

with given_rows as (
    select
        *,
        cast(null as varchar) as table_name
    from ({{ evalmart.table_rows() }}) as no_rows
    {% for table in evalmart.monitored_tables() %}
        union all
        {{ evalmart.monitored_rows(table, loop.index) }}
    {% endfor %}
),

keyed as (
    select
        *,
        md5('monitor:' || md5(app_name) || table_name) as table_key,
        coalesce(cast({{ microseconds }} as varchar), '') as time_key,
        {{ evalmart.row_keys() }}
    from given_rows
)

select
    -- The id depends on no other row but its exact repeats, so a row stays sampled as the table grows.
    md5(
        table_key || md5(input_key) || answer_key || md5(time_key)
        || cast(row_number() over (partition by table_key, input_key, answer_key, time_key order by revision) as varchar)
    ) as record_id,
    app_name,
    case when not is_keyed_by_messages then input_key end as input_id,
    {{ evalmart.row_content() | join(', ') }},
    revision,
    table_name
from keyed
