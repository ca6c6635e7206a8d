with calls as (
    select * from {{ ref('evalmart__judge_calls') }}
),

-- Only a judge's latest word counts: a key that was bad yesterday may have been replaced.
latest_calls as (
    select * from calls
    qualify row_number() over (partition by judge_name order by called_at desc) = 1
),

failures as (
    select
        request_key,
        max(error) as error
    from calls
    where build_id = '{{ invocation_id }}'
    group by request_key
),

left_over as (
    select
        pending.*,
        case when latest_calls.status = 'halted' then latest_calls.error end as judge_error,
        failures.error as own_error,
        case
            when latest_calls.status = 'halted' and latest_calls.build_id = '{{ invocation_id }}' then 'judge_error'
            when {{ (not evalmart.is_judging()) | lower }} then 'judging_off'
            when failures.request_key is not null then 'retryable'
            else 'budget'
        end as reason
    from {{ ref('int_evalmart__pending_requests') }} as pending
    left join latest_calls on pending.judge_name = latest_calls.judge_name
    left join failures on pending.request_key = failures.request_key
    where pending.request_key in (
        select scores.request_key from {{ ref('int_evalmart__judge_scores') }} as scores
        where scores.status in ('pending', 'retryable')
    )
)

select
    app_name,
    judge_name,
    reason,
    max(coalesce(judge_error, own_error)) as error,
    count(*) as call_count,
    cast(sum(estimated_prompt_tokens) as bigint) as estimated_prompt_tokens,
    cast(sum(estimated_completion_tokens) as bigint) as estimated_completion_tokens,
    sum(estimated_cost_usd) as estimated_cost_usd
from left_over
group by app_name, judge_name, reason
