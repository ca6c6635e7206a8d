{# The record lacks what the metric is about. This list is closed, so that a new status counts as failed. #}
{% macro is_inapplicable(status) -%}
    (left({{ status }}, 8) = 'missing_' or {{ status }} = 'no_claims')
{%- endmacro %}


{% macro is_failed(status) -%}
    ({{ status }} != 'scored' and not {{ evalmart.is_inapplicable(status) }})
{%- endmacro %}


{# Aggregates over rows of evalmart__scores, those that meet `condition`. Pending scores are among the failed. #}
{% macro score_counts(prefix='', condition='true') -%}
    count(case when {{ condition }} then score end) as {{ prefix }}scored_count,
    count(case when {{ condition }} and score is null then 1 end) as {{ prefix }}unscored_count,
    count(case when {{ condition }} and {{ evalmart.is_failed('status') }} then 1 end) as {{ prefix }}failed_count,
    count(case when {{ condition }} and status = 'pending' then 1 end) as {{ prefix }}pending_count,
    count(case when {{ condition }} and {{ evalmart.is_inapplicable('status') }} then 1 end) as {{ prefix }}inapplicable_count
{%- endmacro %}


{# The records that a row of evalmart__runs should have. #}
{% macro expected_count(run) -%}
    greatest(coalesce({{ run }}.input_count, 0), {{ run }}.record_count)
{%- endmacro %}


{# How many of them a scorer never reached, given its number of rows. People rate a sample, and a
   record need not have a latency or a cost, so those miss none. #}
{% macro unreached_count(run, source, row_count) -%}
    case
        when {{ source }} in ('human', 'record') then 0
        else greatest({{ evalmart.expected_count(run) }} - ({{ row_count }}), 0)
    end
{%- endmacro %}
