{% macro pooled_columns() -%}
    app_name, run_id, input_id, record_id, metric_name, source, metric_version
{%- endmacro %}


{# A query for the scores that meet `condition`, with a record's ratings as one row that names no rater. #}
{% macro pooled_ratings(condition='true') %}
    select
        {{ evalmart.pooled_columns() }},
        cast(null as varchar) as judge_name,
        {{ evalmart.direction() }} as higher_is_better,
        avg(score) as score,
        -- An unreadable rating may have been the worst one.
        coalesce(min(case when status != 'scored' then status end), 'scored') as status,
        min(explanation) as explanation,
        max(scored_at) as scored_at
    from {{ ref('evalmart__scores') }}
    where source = 'human' and {{ condition }}
    group by {{ evalmart.pooled_columns() }}
{% endmacro %}


{# A query in the same columns for each score as it was given. #}
{% macro single_scores(condition='true') %}
    select
        {{ evalmart.pooled_columns() }},
        coalesce(judge_name, case when source = 'human' then 'anonymous' end) as judge_name,
        higher_is_better, score, status, explanation, scored_at
    from {{ ref('evalmart__scores') }}
    where {{ condition }}
{% endmacro %}


{# A query for both. A metric's only rater stands for people already, and is not repeated. #}
{% macro single_and_pooled_scores(condition) %}
    {{ evalmart.single_scores(condition) }}
    union all
    select pooled.*
    from ({{ evalmart.pooled_ratings(condition) }}) as pooled
    inner join ({{ evalmart.metrics_with_several_raters() }}) as shared
        on pooled.app_name = shared.app_name and pooled.metric_name = shared.metric_name
{% endmacro %}


{% macro metrics_with_several_raters() %}
    select app_name, metric_name
    from {{ ref('evalmart__scores') }}
    where source = 'human' and run_id is not null
    group by app_name, metric_name
    having count(distinct coalesce(judge_name, 'anonymous')) > 1
{% endmacro %}


{# A query for scores with no row by rater, for where every end user may be one. #}
{% macro scores_with_people_pooled(condition='true') %}
    {{ evalmart.single_scores("source != 'human' and " ~ condition) }}
    union all
    {{ evalmart.pooled_ratings(condition) }}
{% endmacro %}


{# A query for the label that most people gave each record. Where they are tied there is none. #}
{% macro pooled_labels(condition='true') %}
    select {{ evalmart.pooled_columns() }}, min(label) as label, cast(max(rating_count) as bigint) as rating_count
    from (
        select
            {{ evalmart.pooled_columns() }}, label,
            sum(count(*)) over (partition by record_id, metric_name, metric_version) as rating_count,
            rank() over (partition by record_id, metric_name, metric_version order by count(*) desc) as place
        from {{ ref('evalmart__scores') }}
        where source = 'human' and label is not null and {{ condition }}
        group by {{ evalmart.pooled_columns() }}, label
    ) as votes
    where place = 1
    group by {{ evalmart.pooled_columns() }}
    having count(*) = 1
{% endmacro %}
