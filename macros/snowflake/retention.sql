{# Snowflake's parts of macros/retention/. What stays is in the raw schema, beside the events and the ledgers that it
   replaces, so every target takes it over in its next build. A build's role owns all of them. #}

{% macro snowflake__expired_table(name) %}{{ return(evalmart.snowflake_layout().raw ~ '.EXPIRED_' ~ name | upper) }}{% endmacro %}


{% macro snowflake__has_expired_tables() %}
    {{ return('EXPIRED_RECORDS' in evalmart.raw_objects(evalmart.snowflake_layout())) }}
{% endmacro %}


{% macro snowflake__create_expired_table(name, definitions) %}
    {% do run_query('create table if not exists ' ~ evalmart.snowflake__expired_table(name)
        ~ ' (' ~ definitions | replace(' timestamp', ' timestamp_ntz') ~ ')') %}
{% endmacro %}


{# As `protect_model` does for a model, so that the admin role can purge. #}
{% macro snowflake__protect_expired() %}
    {% set layout = evalmart.snowflake_layout() %}
    {% if layout.admin_role_name in evalmart.holders_of('DELETE', layout.events) %}
        {% for name in evalmart.expired_columns() %}
            {% do run_query('grant select, delete on table ' ~ evalmart.snowflake__expired_table(name)
                ~ ' to role ' ~ evalmart.quoted_name(layout.admin_role_name)) %}
        {% endfor %}
    {% endif %}
{% endmacro %}


{% macro snowflake__may_expire() %}{{ return(true) }}{% endmacro %}


{% macro snowflake__run_in_turn(statements) %}
    {% set error = evalmart.commit_in_turn(statements) %}
    {% do evalmart.fail(error) if error %}
{% endmacro %}


{% macro snowflake__mark_remains() %}{% endmacro %}


{% macro snowflake__erasable_events() %}{{ return(evalmart.snowflake_layout().events) }}{% endmacro %}


{% macro snowflake__erase_events_where(condition) %}
    {% do run_query('delete from ' ~ evalmart.snowflake_layout().events ~ ' where ' ~ condition) %}
{% endmacro %}
