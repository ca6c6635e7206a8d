{{ config(materialized='incremental', incremental_strategy='append') }}

with flat as (
    {{ evalmart.flatten(
        evalmart.new_events('run'),
        ['event_id', 'run_id', 'app_name', 'timestamp', 'load_id'],
        {
            'record': {'action': ['name']},
            'record_attributes': evalmart.own_keys([
                'run_name', 'app_version', 'label', 'description', 'dataset_name', 'baseline',
                'judge_name', 'input_count', 'is_complete', 'request_id', 'metric_name', 'metric',
                'scorer_name', 'failed_count', 'summary', 'dataset_version', 'parameters',
            ]),
        },
    ) }}
)

select
    event_id,
    run_id,
    app_name,
    action,
    timestamp as happened_at,
    run_name,
    app_version,
    label,
    description,
    dataset_name,
    baseline,
    judge_name,
    {{ evalmart.token_count('input_count') }} as input_count,
    try_cast(is_complete as boolean) as is_complete,
    request_id,
    metric_name,
    metric,
    scorer_name,
    {{ evalmart.token_count('failed_count') }} as failed_count,
    summary,
    load_id,
    {{ evalmart.token_count('dataset_version') }} as dataset_version,
    parameters
from flat
