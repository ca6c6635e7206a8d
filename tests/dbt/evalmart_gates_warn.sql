{{ evalmart.test_of_severity('gates', 'warn', default='error') }}

select reason from {{ ref('evalmart__gate_failures') }}
where severity = 'warn'
