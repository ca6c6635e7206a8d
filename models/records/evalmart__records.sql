{{ config(
    materialized='incremental',
    incremental_strategy='delete+insert',
    unique_key='record_id',
    post_hook=['{{ evalmart.read_further_loads() }}', '{{ evalmart.drop_surplus_records() }}'],
) }}

-- The records with a new span. Of a large backlog only the first part: the hook takes the others in turn.
{{ evalmart.traced_records(evalmart.touched_spans()) }}

union all

-- The rows of the user's tables that are new or edited.
{{ evalmart.changed_table_records() }}

{{ evalmart.union_expired_records() }}
