{% macro score_columns() -%}
    record_id, metric_name, metric_version, higher_is_better, judge_name, score, status, explanation, details, scored_at
{%- endmacro %}


{# A query for the scores of the changed records, other than ratings in the user's tables. #}
{% macro given_scores() %}
    {% set shared = evalmart.score_columns() %}
    {% for name, request_key, condition in [
        ('int_evalmart__judge_scores', 'request_key', 'shown_as is null'),
        ('int_evalmart__pairwise_scores', 'request_key', 'true'),
        ('int_evalmart__jury_scores', 'null', 'true'),
    ] %}
        select
            {{ shared }}, 'judge' as source, cast({{ request_key }} as varchar) as request_key, session_input_id, label,
            false as is_sampled
        from {{ ref(name) }}
        where {{ condition }}
        union all
    {% endfor %}
    select {{ shared | replace('judge_name', 'null') }}, 'rule', null, null, label, false
    from {{ ref('int_evalmart__rule_scores') }}
    where {{ evalmart.is_changed('record') }}
    union all
    select {{ shared }}, source, null, null, label, is_sampled
    from {{ ref('int_evalmart__reported_scores') }}
{% endmacro %}
