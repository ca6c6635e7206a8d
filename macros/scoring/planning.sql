{#
    A query that plans a request for each row of `wanted`: a record_id, revision, run_id, metric_name,
    metric and judge_name, and the columns in `keep`. `held` is a relation of the requests so far.

    Asking again after a bad reply takes a new key, since a reply is stored once for each. `first_key`
    is then the key that the text itself gives, and the same question goes to the newest key from there on.
#}
{% macro planned_requests(wanted, held, keep=[]) %}
    {% set record = evalmart.json_object({
        'input': 'records.input',
        'output': 'records.output',
        'ground_truth_output': 'records.ground_truth_output',
        'query_text': 'records.query_text',
        'retrieved_contexts': 'records.retrieved_contexts',
        'arguments': evalmart.parse_json('records.arguments'),
        'metadata': evalmart.parse_json('records.dataset_row'),
        'is_error': 'records.is_error',
        'unread_reason': 'records.unread_reason',
    }) %}
    {% set planned %}
        (
            select
                wanted.*,
                records.app_name,
                {{ evalmart.parse_json('wanted.metric') }} as definition,
                {{ evalmart.parse_json(evalmart.udf('plan_request') ~ '(wanted.metric, wanted.judge_name, ' ~ record ~ ')') }}
                    as planned_call
            from {{ wanted }} as wanted
            inner join {{ ref('evalmart__records') }} as records
                on wanted.record_id = records.record_id and wanted.revision = records.revision
        )
    {% endset %}
    {% set kept = ['record_id', 'revision', 'run_id', 'app_name', 'metric_name', 'metric', 'judge_name'] + keep %}
    select
        {%- for column in kept %}
        flat.{{ column }},
        {%- endfor %}
        flat.version as metric_version,
        cast(flat.higher_is_better as boolean) as higher_is_better,
        coalesce(asked_again.newest_key, flat.request_key) as request_key,
        asked_again.first_key,
        flat.fields,
        cast(flat.prompt_tokens as bigint) as estimated_prompt_tokens,
        cast(flat.completion_tokens as bigint) as estimated_completion_tokens,
        cast(flat.score as double) as score,
        flat.status,
        flat.explanation
    from ({{ evalmart.flatten(planned, kept, {
        'definition': evalmart.own_keys(['version', 'higher_is_better']),
        'planned_call': evalmart.own_keys([
            'request_key', 'fields', 'prompt_tokens', 'completion_tokens', 'score', 'status', 'explanation',
        ]),
    }) }}) as flat
    left join (
        select first_key, max_by(request_key, requested_at) as newest_key
        from {{ held }} as held
        where first_key is not null
        group by first_key
    ) as asked_again on flat.request_key = asked_again.first_key
{% endmacro %}


{# The columns of the ledger of requests, for a select. `given` has the expressions of those that are not plain columns. #}
{% macro as_request(given) %}
    {%- set given = dict({'requested_at': evalmart.utc_now(), 'reading_version': evalmart.reading_version()}, **given) %}
    {%- for column, type in evalmart.request_columns().items() %}
        cast({{ given.get(column, column) }} as {{ type }}) as {{ column }}{{ ',' if not loop.last }}
    {%- endfor %}
{% endmacro %}
