{# The whole model for one user role, as `evalmart snowflake grants` prints it. The transfer of
   ownership comes last, since Snowflake's manual does not list it for external agents. #}
{% macro grant_all(
    role, app_name=none, users=none, models=none, owner=false, admin=none, native_roles=false,
    database=none, schema=none, warehouse=none, apply=false
) %}
    {% set layout = evalmart.snowflake_layout(database, schema) %}
    {% do evalmart.print_or_apply(
        evalmart.granting(evalmart.user_privileges(layout, warehouse, models), role)
        + evalmart.membership('GRANT', role, users)
        + evalmart.granting_apps(layout, role, app_name)
        + evalmart.granting_shared_role(
            'admin', layout, admin if admin is not none else evalmart.quoted_name(layout.admin_role_name), native_roles)
        + evalmart.granting_shared_role('lookup', layout, role, native_roles)
        + (evalmart.granting_apps(layout, role, app_name, true) if evalmart.checked_flag(owner, 'owner') else []),
        apply) %}
{% endmacro %}


{# With `users`, only they lose the role. The two shared roles stay, since others may hold them. #}
{% macro revoke_all(
    role, app_name=none, users=none, models=none, admin=none, native_roles=false,
    database=none, schema=none, warehouse=none, apply=false
) %}
    {% set layout = evalmart.snowflake_layout(database, schema) %}
    {% do evalmart.print_or_apply(
        evalmart.membership('REVOKE', role, users) or (
            evalmart.revoking_apps(layout, role, app_name)
            + evalmart.revoking(evalmart.user_privileges(layout, warehouse, models), role)
            + evalmart.revoking(
                evalmart.shared_role('admin', layout, native_roles),
                admin if admin is not none else evalmart.quoted_name(layout.admin_role_name))
            + evalmart.revoking(evalmart.shared_role('lookup', layout, native_roles), role)),
        apply) %}
{% endmacro %}
