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

    members as (
        select scorers.*, checked_records.* exclude (check_id)
        from scorers
        inner join checked_records on scorers.check_id = checked_records.check_id
    ),

    inputs as (
        select
            scorer_id, input_id,
            avg(cast(record_value as double)) as input_value,
            count(record_value) as trial_count,
            count(case when record_value = 1 then 1 end) as pass_count,
            count(*) as member_count,
            {%- for name in ['scored', 'failed', 'inapplicable'] %}
            count(case when is_{{ name }} then 1 end) as {{ name }}_count{{ ',' if not loop.last }}
            {%- endfor %}
        from (
            select *, case
                when is_failed and not drops_failures then worst_value
                when check_name not in ('min_pass_rate', 'min_pass_all_k') or score is null then score
                when {{ evalmart.is_pass('score', 'threshold') }} then 1
                else 0
            end as record_value
            from ({{ evalmart.graded_records('members', 'observed') }}) as graded
        ) as valued
        group by scorer_id, input_id
    ),

    amounts as ({{ evalmart.input_amounts() }}),

    totals as (
        select
            scorer_id,
            avg(amount) as input_mean,
            sum(amount * trial_count) as record_sum,
            sum(case when amount is not null then trial_count end) as record_weight,
            count(amount) as counted_input_count,
            count(case when is_evidence then 1 end) as evidence_count,
            count(case when is_short then 1 end) as short_count,
            {%- for name in ['member', 'scored', 'failed', 'inapplicable'] %}
            cast(sum({{ name }}_count) as bigint) as {{ name }}_count{{ ',' if not loop.last }}
            {%- endfor %}
        from amounts
        group by scorer_id
    ),

    measured as (
        {% set expected_count = '(coalesce(totals.member_count, checks.record_count) + checks.unreached_count)' %}
        select
            checks.*,
            scorers.source as scorer_source, scorers.judge_name, scorers.metric_version, scorers.worst_value,
            scorers.baseline_run_name, scorers.note, scorers.is_label, scorers.is_pairwise,
            scorers.threshold as pass_threshold,
            coalesce(scorers.drops_failures, checks.accepts_missing) as drops_failures,
            totals.scored_count, totals.inapplicable_count, totals.counted_input_count, totals.short_count,
            coalesce(totals.evidence_count, case when scorers.scorer_id is null then checks.input_count else 0 end)
                as evidence_count,
            {{ expected_count }} as expected_count,
            checks.unreached_count + case
                when checks.check_name = 'max_error_rate' then checks.error_count
                when checks.metric_name is null then 0
                else totals.failed_count
            end as failed_count,
            {{ evalmart.gate_value(expected_count) }} as actual_value
        from checks
        left join scorers on checks.check_id = scorers.check_id
        left join totals on scorers.scorer_id = totals.scorer_id
    )
{% endmacro %}


{# A query for each row of the CTE `inputs` with its `amount`, of which the limit is on the mean. #}
{% macro input_amounts() %}
    select
        inputs.*,
        case
            -- Too few trials do not show that k would pass.
            when scorers.check_name = 'min_pass_all_k' and inputs.trial_count > 0 then coalesce(chances.pass_all_k, 0)
            when scorers.check_name != 'max_regression' then inputs.input_value
            when scorers.higher_is_better then baseline.score - inputs.input_value
            else inputs.input_value - baseline.score
        end as amount,
        scorers.check_name = 'min_pass_all_k' and inputs.trial_count between 1 and scorers.k - 1 as is_short,
        -- A failure counts towards min_count, or a segment could go unchecked by failing.
        scorers.check_name = 'min_coverage' or (
            inputs.scored_count + inputs.failed_count > 0
            and (scorers.check_name != 'max_regression' or baseline.score is not null)
        ) as is_evidence
    from inputs
    inner join scorers on inputs.scorer_id = scorers.scorer_id
    -- The baseline's failures are left out: as the worst score they would excuse any candidate.
    left join (
        select run_id, input_id, {{ evalmart.scorer_columns() }}, avg(score) as score
        from observed
        group by run_id, input_id, {{ evalmart.scorer_columns() }}
    ) as baseline
        on scorers.baseline_run_id = baseline.run_id and inputs.input_id = baseline.input_id
        and {{ evalmart.same_scorer('scorers', 'baseline') }}
    left join ({{ evalmart.pass_chances('inputs') }}) as chances
        on inputs.trial_count = chances.trial_count and inputs.pass_count = chances.pass_count and scorers.k = chances.k
{% endmacro %}
