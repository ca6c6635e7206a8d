{{ config(materialized='evalmart_states') }}
-- depends_on: {{ ref('int_evalmart__change_marks') }}

with asked as (
    select
        run_id,
        sum({{ evalmart.digest(['metric_name', 'metric', 'judge_name']) }}) as metrics
    from {{ ref('int_evalmart__asked_metrics') }}
    group by run_id
),

runs as (
    select
        runs.run_id,
        {{ evalmart.digest(['runs.cancelled_at', 'runs.is_from_table', 'asked.metrics']) }} as state
    from {{ ref('int_evalmart__runs') }} as runs
    left join asked on runs.run_id = asked.run_id
),

sessions as (
    select
        sessions.app_name,
        sessions.run_id,
        sessions.session_id,
        {{ evalmart.digest(['sessions.revision', 'ends.is_over']) }} as state
    from {{ ref('evalmart__sessions') }} as sessions
    left join {{ ref('int_evalmart__session_ends') }} as ends on sessions.session_key = ends.session_key
),

given as (
    select
        record_id,
        {{ evalmart.digest(['event_id', 'metric_name', 'judge_name']) }} as part
    from ({{ evalmart.as_first_spelt(ref('stg_evalmart__score_events')) }}) as events
    union all
    select
        record_id,
        {{ evalmart.digest(['basis']) }} as part
    from {{ ref('int_evalmart__baseline_records') }}
    {% if evalmart.shares_ledgers() %}
        -- Other targets add to the ledger too.
        union all
        select
            record_id,
            {{ evalmart.digest(['metric_name', 'requested_at']) }} as part
        from ({{ evalmart.requests_so_far() }}) as requests
    {% endif %}
),

extras as (
    select
        record_id,
        sum(part) as state
    from given
    group by record_id
)

select
    records.record_id,
    records.run_id,
    {{ evalmart.day_key('records.app_name', 'cast(records.started_at as date)', 'records.run_id is null') }} as day_key,
    {{ evalmart.digest([
        'records.record_id', 'records.revision', 'records.reading_version', 'records.load_id', 'records.run_id',
        'records.run_name', 'records.app_version', 'records.started_at', 'records.cost_usd', evalmart.has_ended('records'),
        'runs.state', 'sessions.state', 'extras.state',
    ]) }} as state
from {{ ref('evalmart__records') }} as records
left join runs on records.run_id = runs.run_id
left join sessions
    on
        records.session_id = sessions.session_id
        and records.app_name = sessions.app_name
        and records.run_id is not distinct from sessions.run_id
left join extras on records.record_id = extras.record_id
