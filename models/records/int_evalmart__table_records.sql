{# Never fully refreshed: the table behind an earlier run may be gone. #}
{{ config(
    materialized='incremental',
    incremental_strategy='delete+insert',
    unique_key='record_id',
    full_refresh=false,
    post_hook='{{ evalmart.drop_rows_gone_from_tables() }}',
) }}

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
    {{ evalmart.conversation_fields() | join(', ') }}
from {{ ref('stg_evalmart__table_rows') }} as candidates -- noqa: AL05
{{ evalmart.where_revision_is_new('candidates') }}
