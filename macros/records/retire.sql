{# A deleted run's records stay, but no longer answer to a name that another run may take. #}
{% macro deleted_runs() -%}
    select distinct run_id from {{ ref('stg_evalmart__run_events') }} where action = 'deleted'
{%- endmacro %}


{# A query for the spans of the records to rebuild: those with something new, and those whose run has since been deleted. #}
{% macro touched_spans(last, has_rows) %}
    select * from {{ ref('evalmart__spans') }} where load_id > {{ last }}
    {% if has_rows %}
        union all
        select * from {{ ref('evalmart__spans') }}
        where load_id <= {{ last }} and record_id in (
            select record_id from {{ this }} where run_name is not null and run_id in ({{ evalmart.deleted_runs() }})
        )
    {% endif %}
{% endmacro %}


{# A post-hook, since an incremental model can replace rows but not take any away. #}
{% macro drop_surplus_records() %}
    {% if not flags.EMPTY %}
        {% set repeats = evalmart.drop_repeated_rows('record_id') | trim %}
        {{ repeats ~ ';' if repeats }}
        delete from {{ this }}
        where load_id is null
            and record_id not in (select record_id from {{ ref('int_evalmart__table_records') }})
    {% endif %}
{% endmacro %}


{# Over evalmart__records: changes with the record, also when it is read again or its run is deleted. #}
{% macro record_state() -%}
    revision || '.' || cast(reading_version as varchar) || case when run_name is null then '' else '.named' end
{%- endmacro %}


{# A record may have gone or expired, or a late span may have shown that it made no call of its own. #}
{% macro drop_outdated_tool_calls() %}
    {% if not flags.EMPTY %}
        delete from {{ this }}
        where record_id not in (
            select record_id from {{ ref('evalmart__records') }} where tool_call_count > 0 and expired_at is null
        )
    {% endif %}
{% endmacro %}


{% macro session_key() -%}
    md5(md5(app_name) || md5(coalesce(run_id, '')) || session_id)
{%- endmacro %}


{% macro drop_empty_sessions() %}
    {% if not flags.EMPTY %}
        delete from {{ this }}
        where session_key not in (
            select {{ evalmart.session_key() }} from {{ ref('evalmart__records') }} where session_id is not null
        )
    {% endif %}
{% endmacro %}
