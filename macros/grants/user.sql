{# A user role calls Cortex, registers applications and appends events. It reads nothing. #}
{% macro grant_user(role, users=none, models=none, database=none, schema=none, warehouse=none, apply=false) %}
    {% set privileges = evalmart.user_privileges(evalmart.snowflake_layout(database, schema), warehouse, models) %}
    {% do evalmart.print_or_apply(evalmart.granting(privileges, role) + evalmart.membership('GRANT', role, users), apply) %}
{% endmacro %}


{# With `users`, they lose the role and the role keeps its privileges. #}
{% macro revoke_user(role, users=none, models=none, database=none, schema=none, warehouse=none, apply=false) %}
    {% set privileges = evalmart.user_privileges(evalmart.snowflake_layout(database, schema), warehouse, models) %}
    {% do evalmart.print_or_apply(evalmart.membership('REVOKE', role, users) or evalmart.revoking(privileges, role), apply) %}
{% endmacro %}


{# What the role that runs setup and dbt needs. It then owns the tables. #}
{% macro grant_builder(role, users=none, models=none, database=none, schema=none, warehouse=none, apply=false) %}
    {% set layout = evalmart.snowflake_layout(database, schema) %}
    {% set schemas = [] %}
    {% for key in ['raw', 'schema', 'secure'] %}{% do schemas.append('CREATE SCHEMA IF NOT EXISTS ' ~ layout[key]) %}{% endfor %}
    {% do evalmart.print_or_apply(
        schemas
        + evalmart.granting(evalmart.builder_privileges(layout, warehouse, models), role)
        + evalmart.under_sysadmin(role)
        + evalmart.membership('GRANT', role, users),
        apply) %}
{% endmacro %}


{% macro revoke_builder(role, users=none, models=none, database=none, schema=none, warehouse=none, apply=false) %}
    {% set privileges = evalmart.builder_privileges(evalmart.snowflake_layout(database, schema), warehouse, models) %}
    {% do evalmart.print_or_apply(evalmart.membership('REVOKE', role, users) or evalmart.revoking(privileges, role), apply) %}
{% endmacro %}


{# Without this an administrator could not write to the mapping table, which the builder owns. #}
{% macro under_sysadmin(role) %}
    {% set grantee = evalmart.checked_name(role, 'role') %}
    {{ return([] if grantee in ['"SYSADMIN"', '"ACCOUNTADMIN"', '"PUBLIC"']
        else ['GRANT ROLE ' ~ grantee ~ ' TO ROLE SYSADMIN']) }}
{% endmacro %}
