{# The two append-only tables: requests and calls. #}

{# One of them, or none before its first build. Reading it so avoids a cycle. #}
{% macro ledger(name) %}{{ return(evalmart.dialect('ledger')(name)) }}{% endmacro %}
{% macro duckdb__ledger(name) %}{{ return(evalmart.existing(name)) }}{% endmacro %}


{% macro column_names_of(relation) %}
    {{ return(run_query('select * from ' ~ relation ~ ' as probed where false').column_names | map('lower') | list) }}
{% endmacro %}


{# A query for a ledger's rows in `columns`, a mapping of names to types. Before the ledger's first
   build there are none, and a column that the release which made it did not have is NULL. #}
{% macro ledger_rows(name, columns) %}
    {% set table = evalmart.ledger(name) %}
    {% set stored = evalmart.column_names_of(table) if table else [] %}
    select
        {%- for column, type in columns.items() %}
        {{ 'cast(null as ' ~ type ~ ') as ' if column not in stored }}{{ column }}{{ ',' if not loop.last }}
        {%- endfor %}
    from {{ table or '(select 1 as one) as nothing where false' }}
{% endmacro %}


{% macro calls_so_far() %}{{ return(evalmart.ledger_rows('evalmart__judge_calls', evalmart.call_columns())) }}{% endmacro %}


{% macro requests_so_far() %}
    {{ return(evalmart.ledger_rows('int_evalmart__judge_requests', evalmart.request_columns())) }}
{% endmacro %}


{% macro request_columns() %}
    {{ return({
        'record_id': 'varchar',
        'revision': 'varchar',
        'run_id': 'varchar',
        'app_name': 'varchar',
        'metric_name': 'varchar',
        'metric_version': 'varchar',
        'higher_is_better': 'boolean',
        'metric': 'varchar',
        'judge_name': 'varchar',
        'request_key': 'varchar',
        'fields': 'varchar',
        'estimated_prompt_tokens': 'bigint',
        'estimated_completion_tokens': 'bigint',
        'score': 'double',
        'status': 'varchar',
        'explanation': 'varchar',
        'requested_at': 'timestamp',
        'reading_version': 'integer',
        'first_key': 'varchar',
        'is_rejudged': 'boolean',
        'shown_as': 'varchar',
        'jury_size': 'integer',
        'session_key': 'varchar',
        'session_input_id': 'varchar',
        'baseline_record_id': 'varchar',
        'basis': 'varchar',
    }) }}
{% endmacro %}


{% macro call_columns() %}
    {% set columns = {'request_key': 'varchar', 'app_name': 'varchar', 'judge_name': 'varchar', 'metric_name': 'varchar'} %}
    {% do columns.update(evalmart.reply_columns()) %}
    {% do columns.update({'cost_credits': 'double', 'build_id': 'varchar', 'ledger_version': 'integer'}) %}
    {{ return(columns) }}
{% endmacro %}


{# Calls that were stored before attempts had today's rule have none. #}
{% macro ledger_version() %}{{ return(2) }}{% endmacro %}


{# A query for where each of `keys` was first asked, without its text. A call belongs to that application. #}
{% macro first_requests(keys) %}
    select
        request_key, app_name, judge_name, metric_name, record_id, requested_at,
        estimated_prompt_tokens, estimated_completion_tokens
    from {{ ref('int_evalmart__judge_requests') }}
    -- A row has an estimate if it has text, which asking `fields` would have to read.
    where estimated_prompt_tokens is not null and request_key in ({{ keys }})
    qualify row_number() over (partition by request_key order by requested_at, app_name, record_id, metric_name) = 1
{% endmacro %}


{# A query that adds the rubric and the text to such rows. Joining on the time spares reading older text. #}
{% macro with_question(requests, may_repeat=false) %}
    select requests.*, asked.metric, asked.fields
    from {{ ref('int_evalmart__judge_requests') }} as asked
    inner join {{ requests }} as requests
        on asked.requested_at = requests.requested_at and asked.request_key = requests.request_key
        and asked.record_id = requests.record_id and asked.metric_name = requests.metric_name
    where asked.fields is not null
    {{ 'qualify row_number() over (partition by requests.request_key order by asked.revision) = 1' if not may_repeat }}
{% endmacro %}
