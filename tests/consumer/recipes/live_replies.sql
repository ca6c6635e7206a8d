-- On the last day, half of the replies are no longer JSON, and name an address.
select
    'Question ' || cast(calls.n as varchar) as question,
    case when days.n = 0 and calls.n < 20 then 'Write to ana@example.com' else '{"ok": true}' end as reply,
    cast('{{ env_var("TODAY") }}' as date) - days.n as sent_at
from {{ ref('numbers') }} as days
cross join {{ ref('numbers') }} as calls
where days.n < 4 and calls.n < 40
