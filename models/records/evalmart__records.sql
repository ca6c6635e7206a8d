{{ config(
    materialized='incremental',
    incremental_strategy='delete+insert',
    unique_key='record_id',
    post_hook=['{{ evalmart.read_backlog() }}', '{{ evalmart.drop_surplus_records() }}'],
) }}

-- The records with a new span. A backlog that is too large for one statement is left to the hook.
-- depends_on: {{ ref('stg_evalmart__spans') }}
{% set touched = evalmart.touched_spans(evalmart.last_read_load(), is_incremental()) %}
{{ evalmart.traced_records('select * from (' ~ touched ~ ') as waiting limit 0' if evalmart.is_backlog(touched) else touched) }}

union all

-- The rows of the user's tables that are new or edited.
{{ evalmart.changed_table_records() }}

{{ evalmart.union_expired_records() }}
