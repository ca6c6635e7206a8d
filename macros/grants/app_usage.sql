{# USAGE on an application: the grant on its agent, and the mapping row that the secure views read. #}
{% macro grant_app_usage(role, app_name, database=none, schema=none, apply=false) %}
    {% do evalmart.print_or_apply(evalmart.granting_apps(evalmart.snowflake_layout(database, schema), role, app_name), apply) %}
{% endmacro %}


{% macro revoke_app_usage(role, app_name, database=none, schema=none, apply=false) %}
    {% do evalmart.print_or_apply(evalmart.revoking_apps(evalmart.snowflake_layout(database, schema), role, app_name), apply) %}
{% endmacro %}


{# OWNERSHIP, which adds and drops versions. One role has it, so a further transfer is its revoke. #}
{% macro transfer_app(role, app_name, database=none, schema=none, apply=false) %}
    {% set layout = evalmart.snowflake_layout(database, schema) %}
    {% do evalmart.print_or_apply(evalmart.granting_apps(layout, role, app_name, is_owner=true), apply) %}
{% endmacro %}


{# Imported and logged records have no agent yet. The row comes last, so a failure opens nothing. #}
{% macro granting_apps(layout, role, app_names, is_owner=false) %}
    {% set statements = [] %}
    {% for app_name in evalmart.as_list(app_names) %}
        {% set agent = evalmart.agent_name(layout, app_name) %}
        {% set row = evalmart.mapping_row(layout, role, app_name) %}
        {% do statements.append('CREATE EXTERNAL AGENT IF NOT EXISTS ' ~ agent) %}
        {% do statements.extend(evalmart.granting([('USAGE', 'EXTERNAL AGENT', agent)], role)) %}
        {% if is_owner %}
            {% do statements.append(
                'GRANT OWNERSHIP ON EXTERNAL AGENT ' ~ agent ~ ' TO ROLE ' ~ evalmart.checked_name(role, 'role')
                ~ ' COPY CURRENT GRANTS') %}
        {% endif %}
        {% do statements.append(
            'INSERT INTO ' ~ layout.app_roles ~ ' (schema_name, app_name, role_name) SELECT ' ~ row.fields
            ~ ' WHERE NOT EXISTS (SELECT 1 FROM ' ~ layout.app_roles ~ ' WHERE ' ~ row.condition ~ ')') %}
    {% endfor %}
    {{ return(statements) }}
{% endmacro %}


{% macro revoking_apps(layout, role, app_names) %}
    {% set rows, grants = [], [] %}
    {% for app_name in evalmart.as_list(app_names) %}
        {% do grants.extend(evalmart.revoking([('USAGE', 'EXTERNAL AGENT', evalmart.agent_name(layout, app_name))], role)) %}
        {% do rows.append(
            'DELETE FROM ' ~ layout.app_roles ~ ' WHERE ' ~ evalmart.mapping_row(layout, role, app_name).condition) %}
    {% endfor %}
    {{ return(rows + grants) }}
{% endmacro %}


{% macro mapping_row(layout, role, app_name) %}
    {% set schema_text = evalmart.snowflake_text(layout.schema_name) %}
    {% set app_text = evalmart.snowflake_text(app_name) %}
    {% set role_text = evalmart.snowflake_text(evalmart.stored_name(role, 'role')) %}
    {{ return({
        'fields': [schema_text, app_text, role_text] | join(', '),
        'condition': 'schema_name = ' ~ schema_text ~ ' AND app_name = ' ~ app_text ~ ' AND role_name = ' ~ role_text,
    }) }}
{% endmacro %}
