{{ evalmart.test_of_severity('alerts', 'warn', default='warn') }}

select reason from {{ ref('evalmart__alerts') }}
where {{ evalmart.is_recent_alert('warn') }}
