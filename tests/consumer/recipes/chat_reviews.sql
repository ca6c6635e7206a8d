select
    ticket_id,
    case when ticket_id < 4 then 'Other' when mod(ticket_id, 2) = 0 then 'Billing' else 'Shipping' end as intent,
    reply != 'No idea' as is_safe
from {{ ref('chat_replies') }}
where release_name = 'candidate'
