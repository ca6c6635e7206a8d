with declared as ({{ evalmart.declared_checks() }}),

{{ evalmart.checks_with_runs() }},

{{ evalmart.measured_checks() }},

metric_names as (
    select
        run_id,
        {{ dbt.listagg('named', "', '", 'order by named') }} as listed
    from (
        select distinct
            run_id,
            metric_name || ' (' || source || coalesce(' ' || judge_name, '') || ')' as named
        from {{ ref('evalmart__run_metrics') }}
        where run_id in (select checks.run_id from checks)
        -- End users may be thousands of raters.
        qualify source != 'human' or row_number() over (partition by run_id, metric_name, source order by judge_name nulls first) = 1
    ) as scored
    group by run_id
),

decided as (
    select
        measured.*,
        metric_names.listed,
        coalesce(case
            when measured.check_name like 'min%' then {{ evalmart.at_least('actual_value', 'limit_value') }}
            else {{ evalmart.at_least('limit_value', 'actual_value') }}
        end, false) as is_within_limit,
        {{ evalmart.failure_rule() }} as failure_rule
    from measured
    left join metric_names on measured.run_id = metric_names.run_id
)

select
    gate_number,
    app_name,
    run_id,
    coalesce(found_run_name, run_name) as run_name,
    metric_name,
    scorer_source as source,
    judge_name,
    metric_version,
    check_name,
    limit_value,
    actual_value,
    is_within_limit and failure_rule is distinct from 'fails_gate' as is_passed,
    {{ evalmart.gate_reason() }} as reason,
    failed_count,
    failure_rule
from decided
