{# `evalmart_tracing: false`, for a project that only judges tables. #}

{% macro is_tracing() %}
    {{ return(evalmart.is_supported() and evalmart.setting('tracing') | string | lower != 'false') }}
{% endmacro %}


{# The materialization of a model of spans. Without tracing it is inlined and empty, so its readers keep their columns. #}
{% macro when_tracing(materialization) %}
    {{ return(materialization if evalmart.is_tracing() else 'ephemeral') }}
{% endmacro %}


{# Whether the model being compiled would read span events, and must be given none. #}
{% macro skips_spans() %}
    {{ return(not evalmart.is_tracing() and not model.name.endswith('_events')) }}
{% endmacro %}


{% macro report_unread_spans(built) %}
    {% if not evalmart.is_tracing() and 'int_evalmart__loads' in built %}
        {% set loads = evalmart.existing('int_evalmart__loads') %}
        {% if run_query('select 1 from ' ~ loads ~ " where event_type = 'span' limit 1") | length %}
            {% do log('evalmart: there are traces, which are not read while evalmart_tracing is false.', info=true) %}
        {% endif %}
    {% endif %}
{% endmacro %}
