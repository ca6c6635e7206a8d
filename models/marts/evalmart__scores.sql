{% set shared %}
record_id, metric_name, metric_version, higher_is_better, judge_name, score, status, explanation, details, scored_at
{% endset %}

with reported as (
    select
        {{ shared }},
        'judge' as source,
        request_key,
        cast(null as varchar) as label,
        false as is_sampled
    from {{ ref('int_evalmart__judge_scores') }}
    union all
    select
        {{ shared }},
        source,
        null as request_key,
        label,
        is_sampled
    from {{ ref('int_evalmart__reported_scores') }}
),

{% if evalmart.setting('feedback') %}
    rated as ({{ evalmart.feedback_scores('reported') }}),

    -- As with events, a rater's latest word counts.
    ratings as (
        select * from (
            select * from reported
            where source = 'human'
            union all
            select
                {{ shared }},
                'human' as source,
                null as request_key,
                label,
                is_sampled
            from rated
        ) as given
        qualify row_number() over (
            partition by record_id, metric_name, judge_name order by scored_at desc nulls last, score nulls last, explanation
        ) = 1
    ),

    scores as (
        select * from reported
        where source != 'human'
        union all
        select * from ratings
    )
{% else %}
    scores as (select * from reported)
{% endif %}

select
    scores.record_id,
    records.input_id,
    records.run_id,
    records.run_name,
    records.app_name,
    records.app_version,
    scores.metric_name,
    scores.metric_version,
    scores.higher_is_better,
    scores.source,
    scores.judge_name,
    scores.score,
    scores.status,
    scores.explanation,
    scores.details,
    scores.request_key,
    scores.scored_at,
    scores.label,
    scores.is_sampled
from scores
inner join {{ ref('evalmart__records') }} as records on scores.record_id = records.record_id
-- A rater who withdraws a rating has none.
where not (scores.source = 'human' and scores.status = 'removed')
