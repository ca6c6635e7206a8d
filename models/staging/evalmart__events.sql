{{ config(materialized='view', enabled=evalmart.is_tracing()) }}

-- Loading sets damaged batches aside, and the view cannot be created before that.
-- depends_on: {{ ref('int_evalmart__loads') }}
{{ evalmart.all_events() }}
