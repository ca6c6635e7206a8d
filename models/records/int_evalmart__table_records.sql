{# Never fully refreshed: the table behind an earlier run may be gone. #}
{{ config(
    materialized='incremental',
    incremental_strategy='delete+insert',
    unique_key='record_id',
    full_refresh=false,
    post_hook=['{{ evalmart.drop_rows_gone_from_tables() }}', '{{ evalmart.drop_rows_gone_from_traffic() }}'],
) }}

{% set shared = ['record_id', 'app_name', 'input_id', 'revision'] + evalmart.row_content() %}

with given_rows as (
    select
        {{ shared | join(', ') }},
        run_id,
        run_name,
        cast(null as varchar) as table_name
    from {{ ref('stg_evalmart__table_rows') }}
    union all
    select
        {{ shared | join(', ') }},
        null as run_id,
        null as run_name,
        table_name
    from {{ ref('stg_evalmart__monitored_rows') }}
)

select
    record_id,
    run_id,
    run_name,
    app_name,
    app_version,
    input_id,
    input,
    output,
    ground_truth_output,
    coalesce(query_text, input) as query_text,
    retrieved_contexts,
    dataset_row,
    error,
    coalesce(started_at, {{ evalmart.utc_now() }}) as started_at,
    latency_ms,
    prompt_tokens,
    completion_tokens,
    cost_usd,
    revision,
    {{ evalmart.conversation_fields() | join(', ') }},
    table_name
from given_rows as candidates -- noqa: AL05
{{ evalmart.where_revision_is_new('candidates') }}
