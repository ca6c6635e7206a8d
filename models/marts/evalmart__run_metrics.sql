{% set grain = 'app_name, run_id, ' ~ evalmart.scorer_columns() %}

-- Trials of one input are not independent, so each input counts once.
with inputs as (
    select
        {{ grain }},
        {{ evalmart.direction() }} as higher_is_better,
        {{ evalmart.is_unit_scale('score') }} as is_unit_scale,
        avg(score) as input_score,
        {{ evalmart.score_counts() }},
        max(scored_at) as scored_at
    from ({{ evalmart.single_and_pooled_scores('run_id is not null') }}) as scores
    group by {{ grain }}, {{ evalmart.input_key() }}
),

totals as (
    select
        {{ grain }},
        {{ evalmart.direction() }} as higher_is_better,
        avg(input_score) as mean_score,
        var_samp(input_score) as score_variance,
        count(input_score) as scored_input_count,
        {% for name in ['scored', 'unscored', 'failed', 'pending', 'inapplicable'] %}
            cast(sum({{ name }}_count) as bigint) as {{ name }}_count,
        {% endfor %}
        count(case when not is_unit_scale then 1 end) as off_scale_count,
        max(scored_at) as last_scored_at
    from inputs
    group by {{ grain }}
),

scaled as (
    select
        totals.*,
        -- One score outside 0 to 1, in any run, shows that the scorer has another scale.
        sum(totals.off_scale_count) over (partition by totals.app_name, {{ evalmart.scorer_columns('totals') }}) = 0
            as is_unit_scale,
        {{ evalmart.unreached_count('runs', 'totals.source', 'totals.scored_count + totals.unscored_count') }}
            as unreached_count,
        runs.run_name,
        runs.app_version,
        runs.record_count
    from totals
    inner join {{ ref('evalmart__runs') }} as runs on totals.run_id = runs.run_id
),

estimated as ({{ evalmart.with_mean_interval('scaled', 'mean_score', 'score_variance', 'scored_input_count') }})

select
    run_id,
    run_name,
    app_name,
    app_version,
    {{ evalmart.scorer_columns() }},
    higher_is_better,
    mean_score,
    ci_low,
    ci_high,
    scored_count,
    unscored_count,
    scored_input_count,
    cast(scored_count as double) / nullif(record_count, 0) as coverage,
    last_scored_at,
    failed_count + unreached_count as failed_count,
    pending_count + unreached_count as pending_count,
    inapplicable_count,
    is_unit_scale
from estimated
