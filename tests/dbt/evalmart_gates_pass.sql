-- None of our models reads this table, so a failure skips only the user's models that choose to.
select reason from {{ ref('evalmart__gate_failures') }}
where severity = 'error'
