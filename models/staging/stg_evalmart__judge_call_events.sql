{{ config(materialized='incremental', incremental_strategy='append') }}

with flat as (
    {{ evalmart.flatten(
        evalmart.new_events('judge_call'),
        ['event_id', 'app_name', 'timestamp', 'load_id'],
        {'record_attributes': evalmart.own_keys(
            ['request_key', 'judge_name', 'metric_name'] + evalmart.reply_columns() | list
        )},
    ) }}
)

select
    event_id,
    request_key,
    app_name,
    judge_name,
    metric_name,
    {% for name, type in evalmart.reply_columns().items() %}
        {% if type == 'bigint' %}
            {{ evalmart.token_count(name) }} as {{ name }},
        {% elif type == 'double' %}
            {{ evalmart.finite(name) }} as {{ name }},
        {% elif type == 'timestamp' %}
            coalesce(try_cast({{ name }} as timestamp), timestamp) as {{ name }},
        {% else %}
            {{ name }},
        {% endif %}
    {% endfor %}
    timestamp as recorded_at,
    load_id
from flat
