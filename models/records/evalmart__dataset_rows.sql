{{ config(materialized='incremental', incremental_strategy='delete+insert', unique_key='version_id') }}

with events as (
    select * from {{ ref('stg_evalmart__dataset_events') }}
),

-- An event that arrives late changes the versions after it too.
versions as (
    select
        app_name,
        dataset_name,
        version,
        max(max(load_id)) over (
            partition by app_name, dataset_name order by version rows between unbounded preceding and current row
        ) as newest_load_id
    from events
    group by app_name, dataset_name, version
),

-- datasets/dataset_log.py takes them in the same order.
lifetimes as (
    select
        *,
        lead(version) over (
            partition by app_name, dataset_name, input_id order by version, happened_at, position, event_id
        ) as replaced_in
    from events
    where input_id is not null
)

select
    versions.app_name,
    versions.dataset_name,
    versions.version,
    lifetimes.input_id,
    lifetimes.input,
    lifetimes.ground_truth_output,
    lifetimes.source_record_id,
    lifetimes.happened_at as added_at,
    lifetimes.event_id,
    md5(md5(versions.app_name) || md5(versions.dataset_name) || cast(versions.version as varchar)) as version_id,
    versions.newest_load_id as load_id
from versions
inner join lifetimes
    on
        versions.app_name = lifetimes.app_name
        and versions.dataset_name = lifetimes.dataset_name
        and versions.version >= lifetimes.version
        and versions.version < coalesce(lifetimes.replaced_in, versions.version + 1)
where lifetimes.action = 'row_set' and versions.newest_load_id > {{ evalmart.last_load() }}
