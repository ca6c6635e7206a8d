{{ config(
    materialized='evalmart_states',
    enabled=evalmart.is_supported() and evalmart.as_list(evalmart.setting('feedback')) | length > 0,
    post_hook='{{ evalmart.mark_newly_rated() }}',
) }}

{% set columns = 'record_id, metric_name, higher_is_better, label, source' %}
{% set stored = evalmart.existing('evalmart__scores') if execute and (evalmart.change_marks() or {}).get('open_from') %}

with known as (
    select {{ columns }} from ({{ evalmart.given_scores() }}) as given
    {% if stored %}
        union all
        select {{ columns }} from {{ stored }}
        where not {{ evalmart.is_changed('record') }}
    {% endif %}
),

rated as ({{ evalmart.feedback_scores('known') }})

select
    *,
    {{ evalmart.digest([evalmart.score_columns(), 'label', 'is_sampled']) }} as state
from rated
