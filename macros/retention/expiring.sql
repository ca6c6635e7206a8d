{#
    `evalmart_retention_days`. A record expires in three steps: its numbers are stored, its text is erased, and
    evalmart__records takes the stored row. Until the last has happened, every build repeats the second.
    It runs before the models, so a record is always read and scored once before it expires.
#}
{% macro apply_retention() %}
    {% set records = evalmart.existing('evalmart__records') %}
    {% if flags.EMPTY or not records or 'evalmart__records' not in evalmart.selected_models() %}{{ return('') }}{% endif %}
    {% set cutoff = evalmart.retention_cutoff() %}
    {% set is_due = cutoff and evalmart.has_old_spans(cutoff) and evalmart.dialect('may_expire')() %}
    {% do evalmart.expire_records(records, cutoff) if is_due %}
    {% set expired = evalmart.expired('records') %}
    {% if not expired %}{{ return('') }}{% endif %}
    {% do evalmart.dialect('protect_expired')() %}
    {% set count = run_query('select count(*) from ' ~ expired ~ ' where ' ~ evalmart.is_newly_expired(records))[0][0] | int %}
    {% if count or (is_due and evalmart.has_old_spans(cutoff, 'record_id in (select record_id from ' ~ expired ~ ')')) %}
        {# From here on, text leaves rows that earlier builds made. #}
        {% do evalmart.forget_changes() %}
        {% do evalmart.erase_expired_text(cutoff) %}
        {% do log('evalmart: live records whose text expired: ' ~ count ~ '.', info=true) if count %}
    {% endif %}
    {{ return('') }}
{% endmacro %}


{# None if the setting is off, or is one that `check_settings` refuses. #}
{% macro retention_days() %}
    {% set given = evalmart.setting('retention_days') | string | trim %}
    {{ return(given | int if modules.re.fullmatch('[0-9]{1,5}', given) and given | int > 0 else none) }}
{% endmacro %}


{# A UTC midnight, so that there is work once a day. #}
{% macro retention_cutoff() %}
    {% set days = evalmart.retention_days() %}
    {% if not days or not evalmart.is_tracing() %}{{ return(none) }}{% endif %}
    {{ return("cast('" ~ (run_started_at.date() - modules.datetime.timedelta(days=days)) ~ "' as timestamp)") }}
{% endmacro %}


{# Over spans. Those of `evalmart_native_apps` are Snowflake's own, and would only be copied again. #}
{% macro is_old_traffic(cutoff) -%}
    run_id is null and started_at < {{ cutoff }} and batch_id not like 'native-%'
{%- endmacro %}


{# Expired spans have left this table, so the question costs no more as history grows. #}
{% macro has_old_spans(cutoff, condition='true') %}
    {% set spans = evalmart.existing('stg_evalmart__spans') %}
    {{ return(spans and run_query(
        'select 1 from ' ~ spans ~ ' where ' ~ evalmart.is_old_traffic(cutoff) ~ ' and ' ~ condition ~ ' limit 1'
    ) | length > 0) }}
{% endmacro %}


{% macro expire_records(records, cutoff) %}
    {% set spans = evalmart.existing('evalmart__spans') %}
    {# Tables of an earlier release wait for this build to bring them up to date. #}
    {% if not spans or 'expired_at' not in evalmart.column_names_of(records) %}{{ return('') }}{% endif %}
    {% set is_old = 'is_root and ' ~ evalmart.is_old_traffic(cutoff) %}
    {% if not run_query('select 1 from ' ~ spans ~ ' where ' ~ is_old ~ ' limit 1') | length %}{{ return('') }}{% endif %}
    {% set due %}
        select record_id as id from {{ records }}
        where record_id in (select record_id from {{ spans }} where {{ is_old }})
            and reading_version = {{ evalmart.reading_version() }}
        except
        select record_id from ({{ evalmart.unsettled_records(records, spans) }}) as unsettled
    {% endset %}
    {% set due = evalmart.hold_ids('due', due) %}
    {% do evalmart.store_expired_records(due, records, spans) %}
    {% do run_query('drop table ' ~ due) %}
{% endmacro %}


{# A query for the records whose numbers this build has yet to finish. They expire in the next. #}
{% macro unsettled_records(records, spans) %}
    {% set events = evalmart.dialect('erasable_events')() %}
    select records.record_id
    from {{ records }} as records
    inner join (select record_id, count(*) as span_count from {{ spans }} group by record_id) as counted
        on records.record_id = counted.record_id
    where records.span_count != counted.span_count
    {% for event_type, table in {'span': spans, 'score': evalmart.existing('stg_evalmart__score_events')}.items() %}
        union all
        select record_id from {{ events }} as events
        where event_type = '{{ event_type }}' and run_id is null
        {% if table %}
            and not exists (select 1 from {{ table }} as held where held.event_id = events.event_id)
        {% endif %}
    {% endfor %}
    union all
    select record_id from ({{ evalmart.requests_so_far() }}) as requests
    where fields is not null and request_key in ({{ evalmart.keys_without_verdict() }})
    {% set rule_scores = evalmart.existing('int_evalmart__rule_scores') %}
    {% if rule_scores %}
        union all
        select scores.record_id
        from {{ rule_scores }} as scores
        inner join {{ records }} as records on scores.record_id = records.record_id
        where scores.revision != records.revision or scores.reading_version != records.reading_version
    {% endif %}
{% endmacro %}
