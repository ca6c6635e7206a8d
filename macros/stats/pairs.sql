{# A query for all that is compared in the runs that `run_ids` selects: scores, and what each record measured. #}
{% macro observations(run_ids='select side_run_id from sides') %}
    {% set is_compared = 'run_id in (' ~ run_ids ~ ')' %}
    select
        app_name, run_id, {{ evalmart.input_key() }} as input_id, record_id, {{ evalmart.scorer_columns() }},
        higher_is_better, score, status, explanation
    from (
        {{ evalmart.single_and_pooled_scores(is_compared) }}
        union all
        {{ evalmart.record_measures(is_compared) }}
    ) as scores
{% endmacro %}


{# A query for the latency, tokens, cost and errors of the records that meet `condition`, as `single_scores`. #}
{% macro record_measures(condition) %}
    {# A call that fails is often quick and cheap, which is no improvement. #}
    {% for name, value, is_measured in [
        ('latency_ms', 'latency_ms', 'latency_ms is not null and not is_error'),
        ('total_tokens', 'total_tokens', 'total_tokens is not null and not is_error'),
        ('cost_usd', 'cost_usd', 'cost_usd is not null and not is_error'),
        ('error_rate', 'case when is_error then 1 else 0 end', 'true'),
    ] %}
    {{ 'union all' if not loop.first }}
    select
        app_name, run_id, input_id, record_id, '{{ name }}', 'record', null, null,
        false, cast({{ value }} as double), 'scored', error, null
    from {{ ref('evalmart__records') }}
    where {{ condition }} and {{ is_measured }}
    {% endfor %}
{% endmacro %}


{# A cost below one dollar is not on a scale that ends there. #}
{% macro may_have_unit_scale() -%}
    (source != 'record' or metric_name = 'error_rate')
{%- endmacro %}


{# The CTEs up to `paired`: one row per pair of runs, scorer and input. `outcome` is NULL unless both
   runs have a value. `run_pairs` is a query for run_id, baseline_run_id and baseline_run_name. #}
{% macro paired_inputs(run_pairs) %}
    run_pairs as ({{ run_pairs }}),

    sides as (
        select run_pairs.*, run_id as side_run_id, true as is_candidate from run_pairs
        union all
        select run_pairs.*, baseline_run_id as side_run_id, false as is_candidate from run_pairs
    ),

    -- Grouped rather than joined: a planner may join on the input first, which pairs every run with every other.
    input_scores as (
        select
            sides.run_id, sides.baseline_run_id, observations.input_id, {{ evalmart.scorer_columns() }},
            observations.is_per_record,
            {{ evalmart.direction() }} as higher_is_better,
            {{ evalmart.is_unit_scale('observations.score') }} as is_unit_scale,
            {{ evalmart.score_counts('run_', 'sides.is_candidate') }},
            {{ evalmart.score_counts('baseline_', 'not sides.is_candidate') }},
            count(case when sides.is_candidate then 1 end) > 0 as is_in_run,
            count(case when not sides.is_candidate then 1 end) > 0 as is_in_baseline,
            avg(case when sides.is_candidate then observations.score end) as score,
            avg(case when not sides.is_candidate then observations.score end) as baseline_score
        from ({{ evalmart.with_scorer_traits('(' ~ evalmart.observations() ~ ')') }}) as observations
        inner join sides on observations.run_id = sides.side_run_id
        -- Labels have no difference, and a preference is a comparison already.
        where not observations.is_label and not observations.is_pairwise
        group by
            sides.run_id, sides.baseline_run_id, observations.input_id, {{ evalmart.scorer_columns() }},
            observations.is_per_record
    ),

    differences as (
        select
            *,
            -- The same trials summed in another order can differ in the last digit.
            case when abs(score - baseline_score) <= 1e-12 * abs(baseline_score) then 0 else score - baseline_score end as delta
        from input_scores
    ),

    paired as (
        select
            *,
            case
                when delta = 0 then 'unchanged'
                when (delta > 0) = higher_is_better then 'improved'
                when (delta < 0) = higher_is_better then 'regressed'
            end as outcome
        from differences
    )
{% endmacro %}


{# A query for one pair of runs. The conditions are on `candidate` and `baseline`, rows of evalmart__runs. #}
{% macro run_pair(condition) %}
    select candidate.run_id, baseline.run_id as baseline_run_id, baseline.run_name as baseline_run_name
    from {{ ref('evalmart__runs') }} as candidate
    cross join {{ ref('evalmart__runs') }} as baseline
    where {{ condition }}
{% endmacro %}
