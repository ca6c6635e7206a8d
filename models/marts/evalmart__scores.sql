{{ evalmart.changes_with('record') }}

with reported as ({{ evalmart.given_scores() }}),

{% if evalmart.setting('feedback') %}
    -- As with events, a rater's latest word counts.
    ratings as (
        select * from (
            select * from reported
            where source = 'human'
            union all
            select
                {{ evalmart.score_columns() }},
                'human' as source,
                null as request_key,
                null as session_input_id,
                label,
                is_sampled
            from {{ ref('int_evalmart__table_ratings') }}
            where state is not null and {{ evalmart.is_changed('record') }}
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
