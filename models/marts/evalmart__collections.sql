{{ config(enabled=evalmart.is_tracing()) }}

select
    collection,
    app_name,
    min(started_at) as created_at,
    max(started_at) as updated_at,
    count(*) as trace_count,
    count(case when is_error then 1 end) as error_count,
    max_by(host_name, case when host_name is not null then started_at end) as host_name,
    count(distinct host_name) as host_count
from {{ ref('evalmart__records') }}
where collection is not null
group by collection, app_name
