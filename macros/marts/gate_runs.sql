{# The CTEs up to `chosen`: each row of the CTE `declared` with the run that it is about, if there is one. #}
{% macro checks_with_runs() %}
    entries as (
        {% for entry in [{}] + evalmart.as_list(evalmart.setting('tables')) | select('mapping') | list %}
            {% set columns = entry.get('columns') or [] %}
            {{ 'union all' if not loop.first }}
            select
                {{ loop.index0 }} as table_position,
                {%- for key in ['app_name', 'label', 'baseline'] %}
                {{ evalmart.literal(entry.get(key)) }} as {{ key }},
                {%- endfor %}
                {{ evalmart.literal(entry.get('app_version') if 'app_version' not in columns else none) }} as app_version,
                {{ evalmart.literal(entry.get('model') or evalmart.as_list(entry.get('source')) | join('.')) }} as table_name,
                {{ ('run_name' in columns) | lower }} as is_named_by_column
        {% endfor %}
    ),

    -- Such an entry has no run to fail, and its baseline or an earlier release must not stand in for one.
    empty_entries as (
        select entries.*
        from entries
        left join (
            select distinct table_position, run_name
            from ({{ evalmart.produced_runs(ref('stg_evalmart__table_rows')) }}) as produced
        ) as yielded
            on entries.table_position = yielded.table_position and entries.baseline is distinct from yielded.run_name
        where entries.is_named_by_column and yielded.table_position is null
    ),

    unmet as (
        select declared.gate_number, min(empty_entries.table_name) as empty_table_name
        from declared
        inner join empty_entries on declared.app_name = empty_entries.app_name
        where declared.run_name is null
            {%- for column in ['label', 'app_version'] %}
            and (declared.{{ column }} is null or declared.{{ column }} = empty_entries.{{ column }})
            {%- endfor %}
        group by declared.gate_number
    ),

    -- A run that waits for its judge is checked too, or an older one would pass in its place.
    current_runs as (
        select * from {{ ref('evalmart__runs') }}
        where status not in ('CREATED', 'INVOCATION_IN_PROGRESS', 'CANCELLED') and not is_superseded
    ),

    matching as (
        select
            declared.*,
            unmet.empty_table_name,
            runs.run_id, runs.run_name as found_run_name, runs.run_number, runs.is_from_table,
            runs.record_count, runs.error_count, runs.mean_latency_ms, runs.p95_latency_ms, runs.cost_usd,
            {{ evalmart.expected_count('runs') }} - runs.record_count as unreached_count,
            baselines.baseline is not null as is_baseline
        from declared
        left join unmet on declared.gate_number = unmet.gate_number
        left join current_runs as runs
            on declared.app_name = runs.app_name and unmet.gate_number is null
            {%- for column in ['run_name', 'label', 'app_version'] %}
            and (declared.{{ column }} is null or declared.{{ column }} = runs.{{ column }})
            {%- endfor %}
        left join (select distinct app_name, baseline from current_runs) as baselines
            on runs.app_name = baselines.app_name and runs.run_name = baselines.baseline
    ),

    -- Runs from tables can be made in any order, but a baseline never comes after its candidate.
    chosen as (
        {% set preference = 'order by is_baseline, run_number desc' %}
        select * from matching
        qualify row_number() over (partition by gate_number, check_name, segment_name {{ preference }}) = 1
            -- A table's run may carry old dates, so a newer run from Python is checked beside it, not instead.
            or (
                is_from_table and not is_baseline
                and row_number() over (partition by gate_number, check_name, segment_name, is_from_table {{ preference }}) = 1
            )
    )
{% endmacro %}
