{# A query for the scorers that each row of the CTE `checks` is about, and what a failure is worth to each. #}
{% macro gate_scorers() %}
    select
        *,
        -- The end of the scale that the limit guards against, so that a failure never helps a run.
        case
            when check_name in ('min_pass_rate', 'min_pass_all_k') then 0
            when not is_unit_scale then null
            -- A limit beyond 0 to 1 shows that a scorer has another scale, though no score has yet.
            when source not in ('judge', 'human') and abs(limit_value) > 1 then null
            when check_name = 'min_score' or (check_name = 'max_regression' and higher_is_better) then 0
            else 1
        end as worst_value
    from (
        select
            checks.check_id, checks.check_name, checks.limit_value, checks.k, checks.run_id, checks.metric_name,
            coalesce(checks.threshold, {{ evalmart.pass_threshold('metrics') }}) as threshold,
            -- A failed trial is no pass, whatever else the gate accepts.
            checks.accepts_missing and checks.check_name != 'min_pass_all_k' as drops_failures,
            coalesce(metrics.source, 'record') as source,
            metrics.judge_name,
            metrics.metric_version,
            coalesce(metrics.higher_is_better, false) as higher_is_better,
            coalesce(metrics.is_unit_scale, false) as is_unit_scale,
            coalesce(metrics.is_label, false) as is_label,
            coalesce(metrics.is_pairwise, false) as is_pairwise,
            coalesce(metrics.is_per_record, true) as is_per_record
        from checks
        left join {{ ref('evalmart__run_metrics') }} as metrics
            on checks.run_id = metrics.run_id and checks.metric_name = metrics.metric_name
            -- People's ratings count only on request.
            and coalesce(metrics.source = checks.source, metrics.source != 'human')
            and (checks.judge is null or metrics.judge_name = checks.judge)
        where metrics.run_id is not null or (
            checks.metric_name in ('latency_ms', 'total_tokens', 'cost_usd')
            and checks.check_name in ('max_regression', 'min_coverage')
        )
        -- Of a scorer only the latest version counts, and of people the pooled row.
        qualify row_number() over (
            partition by checks.check_id, metrics.source, case when metrics.source != 'human' then metrics.judge_name end
            order by metrics.judge_name nulls first, metrics.last_scored_at desc nulls last, metrics.metric_version
        ) = 1 and {{ evalmart.is_no_juror('checks.check_id', 'metrics') }}
    ) as found
{% endmacro %}
