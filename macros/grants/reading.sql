{# The events-lookup role opens the secure views. Which rows they show depends on USAGE. #}
{% macro grant_events_lookup(role, native_roles=false, database=none, schema=none, apply=false) %}
    {% set layout = evalmart.snowflake_layout(database, schema) %}
    {% do evalmart.print_or_apply(evalmart.granting_shared_role('lookup', layout, role, native_roles), apply) %}
{% endmacro %}


{% macro revoke_events_lookup(role, native_roles=false, database=none, schema=none, apply=false) %}
    {% set layout = evalmart.snowflake_layout(database, schema) %}
    {% do evalmart.print_or_apply(evalmart.revoking(evalmart.shared_role('lookup', layout, native_roles), role), apply) %}
{% endmacro %}


{# The admin role holds the events-lookup role, and is the only one that is granted DELETE. #}
{% macro grant_admin(role, native_roles=false, database=none, schema=none, apply=false) %}
    {% set layout = evalmart.snowflake_layout(database, schema) %}
    {% do evalmart.print_or_apply(evalmart.granting_shared_role('admin', layout, role, native_roles), apply) %}
{% endmacro %}


{% macro revoke_admin(role, native_roles=false, database=none, schema=none, apply=false) %}
    {% set layout = evalmart.snowflake_layout(database, schema) %}
    {% do evalmart.print_or_apply(evalmart.revoking(evalmart.shared_role('admin', layout, native_roles), role), apply) %}
{% endmacro %}


{% macro shared_role(which, layout, native_roles) %}
    {% set native = evalmart.native_privileges(which) if evalmart.checked_flag(native_roles, 'native_roles') else [] %}
    {{ return([('USAGE', 'ROLE', evalmart.quoted_name(layout[which ~ '_role_name']))] + native) }}
{% endmacro %}


{% macro granting_shared_role(which, layout, role, native_roles) %}
    {% set statements = evalmart.granting(
        evalmart.lookup_role_privileges(layout), evalmart.quoted_name(layout.lookup_role_name)) %}
    {% if which == 'admin' %}
        {% do statements.extend(
            evalmart.granting(evalmart.admin_role_privileges(layout), evalmart.quoted_name(layout.admin_role_name))) %}
    {% endif %}
    {{ return(statements + evalmart.granting(evalmart.shared_role(which, layout, native_roles), role)) }}
{% endmacro %}
