with records as (
    select
        run_id,
        count(*) as record_count,
        count(case when is_error then 1 end) as error_count,
        avg(latency_ms) as mean_latency_ms,
        percentile_cont(0.95) within group (order by latency_ms) as p95_latency_ms,
        {% for column in ['prompt_tokens', 'completion_tokens', 'total_tokens'] %}
            cast(sum({{ column }}) as bigint) as {{ column }},
        {% endfor %}
        {{ evalmart.total_cost() }} as cost_usd
    from {{ ref('evalmart__records') }}
    where run_id is not null
    group by run_id
),

judged as (
    select
        run_id,
        count(case when status != 'scored' then 1 end) as unscored_count
    from {{ ref('evalmart__scores') }}
    where source = 'judge' and run_id is not null
    group by run_id
),

requests as (
    select
        asked.run_id,
        count(case when finished.request_id is null then 1 end) as open_count,
        {{ dbt.listagg('finished.request_id', "','", 'order by finished.request_id') }} as finished_request_ids
    from (
        select distinct
            run_id,
            request_id
        from {{ ref('int_evalmart__run_requests') }}
    ) as asked
    left join {{ ref('int_evalmart__finished_requests') }} as finished
        on asked.run_id = finished.run_id and asked.request_id = finished.request_id
    group by asked.run_id
),

table_runs as (
    select
        run_id,
        first_yielded_at,
        last_yielded_at,
        run_id not in (
            select produced.run_id from ({{ evalmart.produced_runs(ref('stg_evalmart__table_rows')) }}) as produced
        ) as is_superseded
    from {{ ref('int_evalmart__table_runs') }}
),

totalled as (
    select
        runs.*,
        coalesce(records.record_count, 0) as record_count,
        coalesce(records.error_count, 0) as error_count,
        requests.open_count,
        nullif(requests.finished_request_ids, '') as finished_request_ids,
        coalesce(judged.unscored_count, 0) = 0
        and coalesce(records.record_count, 0) >= coalesce(runs.input_count, 1) as is_fully_judged
    from {{ ref('int_evalmart__runs') }} as runs
    left join records on runs.run_id = records.run_id
    left join judged on runs.run_id = judged.run_id
    left join requests on runs.run_id = requests.run_id
)

select
    runs.run_id,
    runs.run_name,
    runs.app_name,
    runs.app_version,
    runs.label,
    runs.description,
    runs.dataset_name,
    runs.baseline,
    runs.judge_name,
    -- runs/status.py is the same rule for Python.
    case
        when runs.cancelled_at is not null then 'CANCELLED'
        when runs.invocation_status in ('CREATED', 'INVOCATION_IN_PROGRESS') then runs.invocation_status
        when runs.open_count is null and runs.scorer_failure_count is null then runs.invocation_status
        when runs.open_count > 0 then 'COMPUTATION_IN_PROGRESS'
        when
            runs.invocation_status = 'INVOCATION_COMPLETED'
            and runs.error_count = 0
            and coalesce(runs.scorer_failure_count, 0) = 0
            and (runs.open_count is null or runs.is_fully_judged)
            then 'COMPLETED'
        else 'PARTIALLY_COMPLETED'
    end as status,
    runs.created_at,
    runs.updated_at,
    case when runs.is_from_table then runs.record_count else runs.input_count end as input_count,
    runs.record_count,
    runs.error_count,
    records.mean_latency_ms,
    records.p95_latency_ms,
    records.prompt_tokens,
    records.completion_tokens,
    records.total_tokens,
    records.cost_usd,
    runs.scorer_summaries,
    runs.is_from_table,
    runs.is_fully_judged,
    runs.finished_request_ids,
    coalesce(table_runs.is_superseded, false) as is_superseded,
    -- A run that has left its table came before those that replaced it, whatever the dates in its rows.
    row_number() over (
        partition by runs.app_name
        order by
            coalesce(table_runs.is_superseded, false) desc,
            case when table_runs.is_superseded then table_runs.last_yielded_at end nulls first,
            runs.created_at,
            table_runs.first_yielded_at nulls first,
            runs.run_name
    ) as run_number
from totalled as runs
left join table_runs on runs.run_id = table_runs.run_id
left join records on runs.run_id = records.run_id
