-- German falls from 9 of 10 to none, while English rises from 20 of 37 to 30.
with tickets as (
    select
        n as ticket_id,
        case when n < 10 then 'de' when n < 47 then 'en' else 'fr' end as language,
        case when mod(n, 2) = 0 then 'Why was I charged for order ' else 'Where is order ' end || cast(n as varchar) as question,
        'Answer ' || cast(n as varchar) as expected
    from {{ ref('numbers') }}
)

select *, 'released' as release_name, case when ticket_id between 1 and 29 then expected else 'No idea' end as reply
from tickets
union all
select *, 'candidate' as release_name, case when ticket_id between 10 and 39 then expected else 'No idea' end as reply
from tickets
