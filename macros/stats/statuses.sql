{# The record lacks what the metric is about. This list is closed, so that a new status counts as failed. #}
{% macro is_inapplicable(status) -%}
    (left({{ status }}, 8) = 'missing_' or {{ status }} = 'no_claims')
{%- endmacro %}


{% macro is_failed(status) -%}
    ({{ status }} != 'scored' and not {{ evalmart.is_inapplicable(status) }})
{%- endmacro %}


{# A label has no score. Pooled ratings have one even if some of them could not be read. #}
{% macro is_scored(prefix='') -%}
    coalesce({{ prefix }}score is not null or {{ prefix }}status = 'scored', false)
{%- endmacro %}


{# Aggregates over rows of evalmart__scores, those that meet `condition`. Pending scores are among the failed. #}
{% macro score_counts(prefix='', condition='true') -%}
    count(case when {{ condition }} and {{ evalmart.is_scored() }} then 1 end) as {{ prefix }}scored_count,
    count(case when {{ condition }} and not {{ evalmart.is_scored() }} then 1 end) as {{ prefix }}unscored_count,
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
{% macro unreached_count(scorer, expected_count, record_count, row_count) -%}
    case
        when {{ scorer }}.source in ('human', 'record') then 0
        when {{ scorer }}.is_per_record then greatest({{ expected_count }} - ({{ row_count }}), 0)
        else {{ expected_count }} - {{ record_count }}
    end
{%- endmacro %}


{# A query for what became of each row of `members`, which has a scorer, a record_id, is_error and
   record_input_id. It starts from records, so that one which a scorer never reached is seen. #}
{% macro graded_records(members, scores) %}
    select
        members.*,
        coalesce(scores.input_id, members.record_input_id) as input_id,
        scores.score,
        {{ evalmart.is_scored('scores.') }} as is_scored,
        coalesce(
            {{ evalmart.is_failed('scores.status') }}, members.is_error or members.source not in ('human', 'record'), false
        ) as is_failed,
        {{ evalmart.is_inapplicable('scores.status') }} as is_inapplicable
    from {{ members }} as members
    left join {{ scores }} as scores
        on members.record_id = scores.record_id and {{ evalmart.same_scorer('members', 'scores') }}
    where members.is_per_record or scores.record_id is not null
{% endmacro %}
