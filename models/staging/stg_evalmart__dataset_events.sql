{{ config(materialized='incremental', incremental_strategy='append') }}

with flat as (
    {{ evalmart.flatten(
        evalmart.new_events('dataset'),
        ['event_id', 'app_name', 'timestamp', 'load_id'],
        {
            'record': {'action': ['name']},
            'record_attributes': evalmart.own_keys([
                'dataset_name', 'version', 'position', 'input_id', 'input', 'ground_truth_output', 'source_record_id',
            ]),
        },
    ) }}
)

select
    event_id,
    app_name,
    dataset_name,
    {{ evalmart.token_count('version') }} as version,
    timestamp as happened_at,
    coalesce({{ evalmart.token_count('position') }}, 0) as position,
    action,
    input_id,
    input,
    ground_truth_output,
    source_record_id,
    load_id
from flat
