{{ config(materialized='incremental', incremental_strategy='append') }}

{% set is_new %}not exists (select 1 from {{ this }} as held where held.request_key = calls.request_key){% endset %}

with answered as ({{ evalmart.first_final_calls(is_new if is_incremental() else 'true') }}),

asked as (
    select * from {{ ref('int_evalmart__judge_requests') }}
    where fields is not null and request_key in (select answered.request_key from answered)
    qualify row_number() over (partition by request_key order by requested_at) = 1
),

replies as (
    select
        answered.request_key,
        answered.called_at,
        answered.status as call_status,
        coalesce(answered.error, answered.raw_reply) as call_error,
        {{ evalmart.parse_json(
            evalmart.udf('read_verdict') ~ "(asked.metric, asked.fields, coalesce(answered.raw_reply, ''))"
        ) }} as verdict
    from answered
    inner join asked on answered.request_key = asked.request_key
),

flat as (
    {{ evalmart.flatten(
        'replies',
        ['request_key', 'called_at', 'call_status', 'call_error'],
        {'verdict': evalmart.own_keys(['score', 'status', 'explanation', 'details', 'label'])},
    ) }}
)

select
    request_key,
    called_at,
    case when call_status = 'replied' then cast(score as double) end as score,
    case when call_status = 'replied' then status else call_status end as status,
    case when call_status = 'replied' then explanation else call_error end as explanation,
    case when call_status = 'replied' then details end as details,
    case when call_status = 'replied' then label end as label
from flat
{{ evalmart.with_expired_rows('verdicts', 'request_key') }}
