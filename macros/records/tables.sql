{# `evalmart_tables`: rows that are already in the warehouse, as records of a run. #}

{% macro table_run_id(app_name, run_name) -%}
    md5('table:' || md5({{ app_name }}) || {{ run_name }})
{%- endmacro %}


{% macro check_table(entry, where) %}
    {% do evalmart.check_keys(entry, where, ['app_name', 'columns'], [
        'model', 'package', 'source', 'app_version', 'run_name', 'baseline', 'label', 'description',
        'metrics', 'judge', 'carry',
    ]) %}
    {% do evalmart.check_keys(entry.columns, '`columns` of ' ~ where, [], [
        'input_id', 'input', 'output', 'ground_truth_output', 'query_text', 'retrieved_contexts', 'error',
        'run_name', 'app_version', 'started_at', 'latency_ms', 'prompt_tokens', 'completion_tokens', 'cost_usd',
    ]) %}
    {% if entry.get('run_name') is none and 'run_name' not in entry.columns %}
        {% do evalmart.fail(where ~ ' needs a `run_name`, as a key or under `columns`.') %}
    {% endif %}
    {% if not ['input_id', 'input', 'output', 'query_text'] | select('in', entry.columns) | list %}
        {% do evalmart.fail('`columns` of ' ~ where ~ ' needs one of input_id, input, output and query_text.') %}
    {% endif %}
{% endmacro %}


{# One entry's rows in the shape of stg_evalmart__table_rows. With no entry, only the shape. #}
{% macro table_rows(entry={}, position=0) %}
    {% set relation = evalmart.table_relation(entry) %}
    {% set found, carried = {}, {} %}
    {% if position and execute %}
        {% set where = 'entry ' ~ position ~ ' of evalmart_tables' %}
        {% do evalmart.check_table(entry, where) %}
        {% set columns = evalmart.user_columns(entry, where) %}
        {% for field, name in entry.columns.items() %}
            {% do found.update({field: evalmart.find_column(columns, name, where)}) %}
        {% endfor %}
        {% for name in evalmart.as_list(entry.get('carry')) %}
            {% set column = evalmart.find_column(columns, name, where) %}
            {% do carried.update({name: evalmart.column_time(column) if column.kind == 'timestamp' else column.sql}) %}
        {% endfor %}
    {% endif %}
    {% set entry = entry if entry is mapping else {} %}
    select
        {{ position }} as table_position,
        {{ evalmart.literal(entry.get('app_name')) }} as app_name,
        {%- for field in ['run_name', 'app_version', 'input_id'] %}
        coalesce(
            nullif(trim({{ evalmart.column_text(found.get(field)) }}), ''), {{ evalmart.literal(entry.get(field)) }}
        ) as {{ field }},
        {%- endfor %}
        {%- for field in ['input', 'output', 'ground_truth_output', 'query_text'] %}
        {{ evalmart.column_text(found.get(field)) }} as {{ field }},
        {%- endfor %}
        {#- The column may be a message, or a flag as a boolean or a number. #}
        case
            when lower(trim({{ evalmart.column_text(found.get('error')) }})) not in ('', 'false', '0')
                then {{ evalmart.column_text(found.get('error')) }}
        end as error,
        {%- for field in ['latency_ms', 'cost_usd', 'prompt_tokens', 'completion_tokens'] %}
        cast({{ evalmart.column_number(found.get(field)) }} as {{ 'bigint' if 'tokens' in field else 'double' }}) as {{ field }},
        {%- endfor %}
        {% if 'retrieved_contexts' in found -%}
            {{ evalmart.column_as_text_list(found.retrieved_contexts.sql) }}
        {%- else -%}
            {{ evalmart.text_list('cast(null as varchar)') }}
        {%- endif %} as retrieved_contexts,
        {{ evalmart.column_time(found.get('started_at')) }} as started_at,
        {{ evalmart.json_object(carried) if carried else 'cast(null as varchar)' }} as dataset_row
    {{ 'from ' ~ relation ~ ' as given' if relation else 'from (select 1 as one) as nothing where false' }}
{% endmacro %}


{# The new and changed rows, in the columns of evalmart__records. Their cells are stored as they came, and read here. #}
{% macro changed_table_records() %}
    {% set changed %}
        (
            select * from {{ ref('int_evalmart__table_records') }} as candidates
            {{ evalmart.where_revision_is_new('candidates', evalmart.is_read_as_today()) }}
        )
    {% endset %}
    {% set cells = evalmart.json_object({'input': 'input', 'output': 'output', 'retrieved_contexts': 'retrieved_contexts'}) %}
    select
        record_id, run_id, run_name, app_name, app_version, null as collection, input_id,
        read_input as input, read_output as output, ground_truth_output,
        case when query_text = input then read_input else query_text end as query_text,
        {{ evalmart.text_list('read_retrieved_contexts') }} as retrieved_contexts, null as arguments, dataset_row,
        error is not null as is_error, error, started_at, latency_ms, 0 as span_count,
        prompt_tokens, completion_tokens,
        coalesce(prompt_tokens + completion_tokens, prompt_tokens, completion_tokens) as total_tokens,
        cost_usd, null as record_name, null as trace_id, true as has_root, null as host_name, revision,
        null as load_id, read_unread_reason as unread_reason, {{ evalmart.reading_version() }} as reading_version
    from ({{ evalmart.read_with(
        'read_row', [cells], changed, ['*'], ['input', 'output', 'retrieved_contexts', 'unread_reason']
    ) }}) as read_rows
{% endmacro %}


{% macro where_revision_is_new(alias, is_current='true') %}
    {% if is_incremental() %}
        where not exists (
            select 1 from {{ this }} as held
            where held.record_id = {{ alias }}.record_id and held.revision = {{ alias }}.revision and {{ is_current }}
        )
    {% endif %}
{% endmacro %}


{# Rows that have left a table leave its run. Runs that the settings no longer produce are history, and stay. #}
{% macro drop_rows_gone_from_tables() %}
    {% set rows = ref('stg_evalmart__table_rows') %}
    {% if not flags.EMPTY and evalmart.setting('tables') %}
        delete from {{ this }}
        where record_id not in (select record_id from {{ rows }})
            and run_id in (select run_id from ({{ evalmart.produced_runs(rows) }}) as produced)
    {% endif %}
{% endmacro %}


{# A query for the runs of today's settings. A run with a fixed name exists even while its table is
   empty, so that a gate cannot pass on an older one. #}
{% macro produced_runs(rows) %}
    select run_id, run_name, app_name, app_version, table_position, started_at from {{ rows }}
    {% for entry in evalmart.as_list(evalmart.setting('tables')) %}
        {% if entry is mapping and entry.get('run_name') is not none and 'run_name' not in (entry.get('columns') or []) %}
            {% set app_name, run_name = evalmart.literal(entry.get('app_name')), evalmart.literal(entry.run_name) %}
            union all
            select
                {{ evalmart.table_run_id(app_name, run_name) }}, {{ run_name }}, {{ app_name }},
                {{ evalmart.literal(entry.get('app_version')) }}, {{ loop.index }}, null
        {% endif %}
    {% endfor %}
{% endmacro %}
