{# The CTEs up to `measured`: what each row of the CTE `checks` finds in its run, once per scorer. #}
{% macro measured_checks() %}
    scorers as (
        select
            found.*,
            row_number() over (order by found.check_id, {{ evalmart.scorer_columns('found') }}) as scorer_id,
            compared.baseline_run_id, compared.baseline_run_name, compared.pair_count, compared.note
        from ({{ evalmart.gate_scorers() }}) as found
        left join {{ ref('evalmart__run_comparisons') }} as compared
            on found.check_name = 'max_regression' and found.run_id = compared.run_id
            and {{ evalmart.same_scorer('found', 'compared') }}
    ),

    observed as (
        {{ evalmart.observations('select run_id from scorers union select baseline_run_id from scorers') }}
    ),

    -- Every record of the run, so that one which a scorer never reached is seen.
    graded as (
        select
            scorers.*,
            coalesce(records.input_id, records.record_id) as input_id,
            observed.score,
            coalesce(
                {{ evalmart.is_failed('observed.status') }},
                records.is_error or scorers.source not in ('human', 'record'),
                false
            ) as is_failed,
            {{ evalmart.is_inapplicable('observed.status') }} as is_inapplicable
        from scorers
        inner join {{ ref('evalmart__records') }} as records on scorers.run_id = records.run_id
        left join observed on records.record_id = observed.record_id and {{ evalmart.same_scorer('scorers', 'observed') }}
    ),

    inputs as (
        select
            scorer_id, input_id,
            avg(cast(record_value as double)) as input_value,
            count(record_value) as weight,
            count(score) as scored_count,
            count(case when is_failed then 1 end) as failed_count,
            count(case when is_inapplicable then 1 end) as inapplicable_count
        from (
            select *, case
                when is_failed and not accepts_missing then worst_value
                when check_name != 'min_pass_rate' or score is null then score
                when higher_is_better and {{ evalmart.at_least('score', 'threshold') }} then 1
                when not higher_is_better and {{ evalmart.at_least('threshold', 'score') }} then 1
                else 0
            end as record_value
            from graded
        ) as valued
        group by scorer_id, input_id
    ),

    -- The baseline's failures are left out: as the worst score they would excuse any candidate.
    baseline_inputs as (
        select scorers.scorer_id, observed.input_id, avg(observed.score) as baseline_score
        from scorers
        inner join observed on scorers.baseline_run_id = observed.run_id and {{ evalmart.same_scorer('scorers', 'observed') }}
        group by scorers.scorer_id, observed.input_id
    ),

    totals as (
        select
            scorer_id,
            avg(amount) as input_mean,
            sum(amount * weight) as record_sum,
            sum(case when amount is not null then weight end) as record_weight,
            count(amount) as counted_input_count,
            {%- for name in ['scored', 'failed', 'inapplicable'] %}
            cast(sum({{ name }}_count) as bigint) as {{ name }}_count{{ ',' if not loop.last }}
            {%- endfor %}
        from (
            select inputs.*, case
                when scorers.check_name != 'max_regression' then inputs.input_value
                when scorers.higher_is_better then baseline_inputs.baseline_score - inputs.input_value
                else inputs.input_value - baseline_inputs.baseline_score
            end as amount
            from inputs
            inner join scorers on inputs.scorer_id = scorers.scorer_id
            left join baseline_inputs
                on inputs.scorer_id = baseline_inputs.scorer_id and inputs.input_id = baseline_inputs.input_id
        ) as amounts
        group by scorer_id
    ),

    measured as (
        select
            checks.*,
            scorers.source as scorer_source, scorers.judge_name, scorers.metric_version, scorers.worst_value,
            scorers.baseline_run_name, scorers.note,
            totals.scored_count, totals.inapplicable_count, totals.counted_input_count,
            checks.expected_count - checks.record_count + case
                when checks.check_name = 'max_error_rate' then checks.error_count
                when checks.metric_name is null then 0
                else totals.failed_count
            end as failed_count,
            {{ evalmart.gate_value() }} as actual_value
        from checks
        left join scorers on checks.check_id = scorers.check_id
        left join totals on scorers.scorer_id = totals.scorer_id
    )
{% endmacro %}
