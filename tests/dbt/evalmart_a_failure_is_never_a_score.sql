select
    record_id,
    metric_name,
    score,
    status
from {{ ref('evalmart__scores') }}
where
    status is null
    or (status = 'scored') != (score is not null or label is not null)
    or (score is not null and label is not null)
