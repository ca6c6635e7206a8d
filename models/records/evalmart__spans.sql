{{ config(materialized=evalmart.when_tracing('incremental'), incremental_strategy='delete+insert', unique_key='record_id') }}
-- A misspelt monitor must stop the build before any public table changes.
-- depends_on: {{ ref('int_evalmart__monitors') }}

-- A late span can change which span is the root and whose tokens count, so records are rebuilt whole.
with recursive spans as (
    select
        *,
        max(load_id) over (partition by record_id) as record_load_id
    from {{ ref('stg_evalmart__spans') }}
    where
        reading_version = {{ evalmart.reading_version() }}
        -- A late span alone would take the place of the whole record.
        and {{ evalmart.is_unexpired('record_id') }}
    {% if is_incremental() %}
        and record_id in (
            select loaded.record_id from {{ ref('stg_evalmart__spans') }} as loaded
            where loaded.load_id > {{ evalmart.last_read_load() }}
        )
    {% endif %}
    qualify row_number() over (partition by record_id, event_id order by batch_id) = 1
),

-- Tokens can only be reported twice in a record where several spans report them.
metered as (
    select * from spans
    where total_tokens > 0
    qualify count(*) over (partition by record_id) > 1
),

ancestors (record_id, span_id, distance) as (
    select
        record_id,
        parent_span_id as span_id,
        1 as distance
    from metered
    union all
    select
        spans.record_id,
        spans.parent_span_id as span_id,
        ancestors.distance + 1 as distance
    from ancestors
    inner join spans on ancestors.record_id = spans.record_id and ancestors.span_id = spans.span_id
    -- The limit ends the walk where imported parent ids form a cycle.
    where ancestors.distance < 100
),

repeats as (
    select
        record_id,
        span_id
    from ancestors
    union
    -- Two instrumentors can report one call side by side, neither being the other's parent.
    select
        wrapper.record_id,
        wrapper.span_id
    from metered as wrapper
    inner join metered as wrapped
        on
            wrapper.record_id = wrapped.record_id
            and wrapper.prompt_tokens = wrapped.prompt_tokens
            and wrapper.total_tokens = wrapped.total_tokens
            and wrapper.instrumentation_scope != wrapped.instrumentation_scope
            and wrapper.started_at < wrapped.started_at
            and wrapper.ended_at >= wrapped.ended_at
),

counted as (
    select
        spans.*,
        repeats.span_id is null as is_counted,
        {{ evalmart.price('usd_per_credit') }} as usd_per_credit,
        coalesce(
            spans.reported_cost_usd,
            {{ evalmart.priced(
                'spans.prompt_tokens', 'spans.cached_tokens', 'spans.completion_tokens', 'spans.cache_write_tokens'
            ) }}
        ) as own_cost_usd
    from spans
    left join repeats on spans.record_id = repeats.record_id and spans.span_id = repeats.span_id
    {{ evalmart.join_prices('spans.model') }}
)

select
    span_id,
    parent_span_id,
    trace_id,
    record_id,
    run_id,
    app_name,
    span_name,
    span_type,
    row_number() over (
        partition by record_id
        order by is_marked_root desc, parent_span_id is null desc, started_at asc, ended_at desc, event_id asc
    ) = 1 as is_root,
    is_marked_root,
    has_contexts or span_type = 'retrieval' as is_retrieval,
    started_at,
    ended_at,
    {{ evalmart.milliseconds_between('started_at', 'ended_at') }} as latency_ms,
    is_error,
    error,
    model,
    {% for column in ['prompt_tokens', 'cached_tokens', 'completion_tokens', 'total_tokens'] %}
        case when is_counted then {{ column }} end as {{ column }},
    {% endfor %}
    case when is_counted then own_cost_usd end as cost_usd,
    case when is_counted then own_cost_usd / nullif(usd_per_credit, 0) end as cost_credits,
    event_id,
    batch_id,
    record_load_id as load_id,
    case when is_counted then cache_write_tokens end as cache_write_tokens,
    is_plain,
    reading_version,
    session_id,
    user_id,
    has_steps
from counted
