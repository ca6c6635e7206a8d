{{ evalmart.test_of_severity('alerts', 'error', default='warn') }}

select reason from {{ ref('evalmart__alerts') }}
where {{ evalmart.is_recent_alert('error') }}
