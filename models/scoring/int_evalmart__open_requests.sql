{{ evalmart.changes_with('record') }}

select
    record_id,
    request_key,
    cancelled_at,
    status in ('pending', 'retryable') as is_pending
from {{ ref('int_evalmart__judge_scores') }}
where request_key is not null and scored_at is null
