{% set shared %}
record_id, metric_name, metric_version, higher_is_better, judge_name, score, status, explanation, details, scored_at
{% endset %}

{% set judged = [
    ('int_evalmart__judge_scores', 'request_key', 'shown_as is null'),
    ('int_evalmart__pairwise_scores', 'request_key', 'true'),
    ('int_evalmart__jury_scores', 'null', 'true'),
] %}

with reported as (
    {% for name, request_key, condition in judged %}
        select
            {{ shared }},
            'judge' as source,
            cast({{ request_key }} as varchar) as request_key,
            session_input_id,
            label,
            false as is_sampled
        from {{ ref(name) }}
        where {{ condition }}
        union all
    {% endfor %}
    select
        {{ shared | replace('judge_name', 'null as judge_name') }},
        'rule' as source,
        null as request_key,
        null as session_input_id,
        label,
        false as is_sampled
    from {{ ref('int_evalmart__rule_scores') }}
    union all
    select
        {{ shared }},
        source,
        null as request_key,
        null as session_input_id,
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
                null as session_input_id,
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
    -- A session is known by how it began. Its last words, often thanks, would make trials of unlike sessions.
    coalesce(scores.session_input_id, records.input_id) as input_id,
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
