{# The steps that the package's own materializations share. #}

{% macro columns_of(query) %}
    {% set columns = adapter.get_column_schema_from_query('select * from (' ~ query ~ '\n) as probed limit 0') %}
    {{ return(zip(columns | map(attribute='name'), columns | map(attribute='dtype')) | list) }}
{% endmacro %}


{% macro replace_table(relation, query) %}
    {% set stored = load_cached_relation(relation) %}
    {% if stored and not stored.is_table %}{% do adapter.drop_relation(stored) %}{% endif %}
    {% call statement('main') %}
        {# Snowflake's statement replaces the table. #}
        {% if target.type == 'duckdb' %}drop table if exists {{ relation }};{% endif %}
        {{ get_create_table_as_sql(false, relation, query) }}
    {% endcall %}
    {% do create_indexes(relation) %}
{% endmacro %}


{# In one transaction, which dbt opens by itself only on DuckDB. #}
{% macro run_together(statements) %}
    {% call statement('main') %}
        {{ (statements if target.type == 'duckdb' else ['begin'] + statements + ['commit']) | join(';\n') }}
    {% endcall %}
{% endmacro %}


{# What dbt's own materializations do once the rows are there. #}
{% macro finish_table(relation, post_hooks) %}
    {% do run_hooks(post_hooks) %}
    {% do apply_grants(relation, config.get('grants'), should_revoke=true) %}
    {% do persist_docs(relation, model) %}
    {# dbt refuses to commit unless a statement has begun a transaction. #}
    {% if target.type == 'duckdb' %}{% call statement('begin') %}select 1{% endcall %}{% do adapter.commit() %}{% endif %}
    {% do run_hooks(post_hooks, inside_transaction=false) %}
    {{ return({'relations': [relation]}) }}
{% endmacro %}
