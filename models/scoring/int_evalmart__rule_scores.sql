{# Never fully refreshed: the table or the monitor that asked for an earlier score may be gone. #}
{{ config(
    materialized='incremental',
    incremental_strategy='delete+insert',
    unique_key='score_key',
    full_refresh=false,
    post_hook='{{ evalmart.take_slices() }}',
) }}

{% set wanted = evalmart.wanted_rules() %}
{% set expressions = evalmart.sql_rules() %}

with wanted as (
    select * from ({{ wanted }}) as waiting
    where {{ evalmart.is_in_slice(wanted) }}
),

given as (
    select
        wanted.record_id,
        wanted.metric_name,
        {{ evalmart.json_object({
            'is_error': 'records.is_error',
            'output': "case when wanted.kind = 'check' then records.output end",
            'tool_calls': evalmart.parse_json("case when wanted.kind = 'tool_match' then records.tool_calls end"),
            'expected_tool_calls': evalmart.parse_json(
                "case when wanted.kind = 'tool_match' then records.expected_tool_calls end"
            ),
        }) }} as given,
        cast(null as varchar) as values_read
    from wanted
    inner join {{ ref('evalmart__records') }} as records on wanted.record_id = records.record_id
    where not (wanted.kind = 'sql' and wanted.is_declared)
    {% for name, expression in expressions.items() %}
        {{ evalmart.evaluated_expression(name, expression, wanted) }}
    {% endfor %}
),

{% set kept = ['record_id', 'revision', 'reading_version', 'metric_name', 'metric', 'values_read'] %}
applied as (
    select
        wanted.*,
        given.values_read,
        {{ evalmart.parse_json('wanted.metric') }} as definition,
        {{ evalmart.parse_json(evalmart.udf('apply_rule') ~ '(wanted.metric, given.given)') }} as verdict
    from given
    inner join wanted on given.record_id = wanted.record_id and given.metric_name = wanted.metric_name
),

flat as (
    {{ evalmart.flatten('applied', kept, {
        'definition': evalmart.own_keys(['version', 'higher_is_better']),
        'verdict': evalmart.own_keys(['score', 'label', 'status', 'explanation', 'details']),
    }) }}
)

select
    md5(md5(record_id) || metric_name) as score_key,
    {{ kept | join(', ') }},
    version as metric_version,
    cast(higher_is_better as boolean) as higher_is_better,
    cast(score as double) as score,
    label,
    status,
    explanation,
    details,
    {{ evalmart.utc_now() }} as scored_at
from flat
