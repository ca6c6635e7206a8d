select cast('{{ env_var("TODAY") }}' as date) - n as date_day from {{ ref('numbers') }}
