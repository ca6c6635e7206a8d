with monitored as (
    select
        record_id,
        metric_name
    from {{ ref('int_evalmart__assignments') }}
    where run_id is null
),

monitored_apps as (
    select distinct app_name from {{ ref('int_evalmart__monitors') }}
)

select
    requests.record_id,
    requests.revision,
    requests.run_id,
    requests.app_name,
    requests.metric_name,
    requests.metric_version,
    requests.higher_is_better,
    requests.judge_name,
    requests.request_key,
    requests.score,
    requests.status,
    requests.explanation,
    requests.requested_at,
    runs.cancelled_at,
    (runs.run_id is not null and runs.cancelled_at is null) or monitored.record_id is not null as is_wanted,
    coalesce(runs.is_from_table, false) as is_from_table,
    -- Settings that say nothing of an application's monitors may be another folder's, and cancel nothing.
    requests.run_id is null and monitored_apps.app_name is null
    and {{ (var('evalmart_monitors', none) != []) | lower }} as is_unheard_of
from {{ ref('int_evalmart__judge_requests') }} as requests
inner join {{ ref('evalmart__records') }} as records
    on requests.record_id = records.record_id and requests.revision = records.revision
left join {{ ref('int_evalmart__runs') }} as runs on requests.run_id = runs.run_id
left join monitored on requests.record_id = monitored.record_id and requests.metric_name = monitored.metric_name
left join monitored_apps on requests.app_name = monitored_apps.app_name
qualify row_number() over (
    partition by requests.record_id, requests.metric_name
    order by requests.requested_at desc, requests.reading_version desc nulls last
) = 1
