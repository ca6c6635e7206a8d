{# The hooks write evalmart__unfinished_builds: a build adds its row first, and removes it if it ends whole. #}

{% macro no_unfinished_builds() %}
    select
        {%- for name in [
            'build_id', 'app_name', 'target_name', 'status', 'cause', 'waiting_models', 'started_at', 'resolved_at',
        ] %}
        cast(null as {{ 'timestamp' if name.endswith('_at') else 'varchar' }}) as {{ name }}{{ ',' if not loop.last }}
        {%- endfor %}
    from (select 1 as one) as nothing
    where false
{% endmacro %}


{% materialization evalmart_log, default %}
    {% set relation = this.incorporate(type='table') %}
    {{ run_hooks(pre_hooks) }}
    {% call statement('main') %}create table if not exists {{ relation }} as {{ sql }}{% endcall %}
    {{ run_hooks(post_hooks) }}
    {% do adapter.commit() %}
    {{ return({'relations': [relation]}) }}
{% endmaterialization %}


{% macro unfinished_builds() %}
    {% set node = graph.nodes['model.evalmart.evalmart__unfinished_builds'] %}
    {{ return(api.Relation.create(node.database, node.schema, node.alias, quote_policy=adapter.config.quoting)) }}
{% endmacro %}


{# Written before any model, since dbt runs no hook after a kill or Ctrl-C. #}
{% macro record_start(selected) %}
    {% set table = evalmart.unfinished_builds() %}
    {% if not evalmart.existing('evalmart__unfinished_builds') %}
        {# dbt has made the schemas of the selected models. Asking again takes a privilege on Snowflake. #}
        {% if table.schema not in evalmart.own_models().values()
            | selectattr('unique_id', 'in', selected_resources) | map(attribute='schema') %}
            {% do run_query('create schema if not exists ' ~ table.without_identifier()) %}
        {% endif %}
        {% do run_query('create table if not exists ' ~ table ~ ' as ' ~ evalmart.no_unfinished_builds()) %}
    {% endif %}
    {% do run_query(
        'update ' ~ table ~ " set status = 'interrupted', cause = 'It was stopped or killed before its end.'"
        ~ " where status = 'running'"
    ) %}
    {% set insert %}
        insert into {{ table }} (build_id, target_name, status, waiting_models, started_at)
        select
            '{{ invocation_id }}', {{ evalmart.literal(target.name) }}, 'running',
            '{{ evalmart.left_behind(selected, []) | join(' ') }}', {{ evalmart.utc_now() }}
    {% endset %}
    {% do run_query(insert) %}
{% endmacro %}


{# The models that must still run before the tables agree with each other, now that `built` have. #}
{% macro waiting_models(built) %}
    {% set waiting = [] %}
    {% for row in run_query('select waiting_models from ' ~ evalmart.unfinished_builds() ~ ' where resolved_at is null') %}
        {% do waiting.extend((row[0] or '').split() | reject('in', built)) %}
    {% endfor %}
    {{ return(evalmart.left_behind(waiting, built)) }}
{% endmacro %}


{# `names` and the tables downstream of them. One that was never built cannot disagree with the others. #}
{% macro left_behind(names, built) %}
    {% set models = evalmart.own_models() %}
    {% set reached = names | unique | select('in', models) | list %}
    {% for name in reached %}
        {% set id = models[name].unique_id %}
        {% for child in models.values() if id in child.depends_on.nodes and child.name not in reached %}
            {% do reached.append(child.name) %}
        {% endfor %}
    {% endfor %}
    {% set behind = [] %}
    {% for name in reached %}
        {% set kind = models[name].config.materialized %}
        {% if kind not in ('ephemeral', 'evalmart_log')
            and (name in names or name in built or (kind != 'view' and evalmart.existing(name))) %}
            {% do behind.append(name) %}
        {% endif %}
    {% endfor %}
    {{ return(behind | sort) }}
{% endmacro %}


{# With `waiting`, this build's row takes over the list from the rows before it. #}
{% macro record_unfinished(status, cause, waiting=none) %}
    {% set table = evalmart.unfinished_builds() %}
    {% set is_this = "build_id = '" ~ invocation_id ~ "'" %}
    {% do run_query(
        'update ' ~ table ~ " set status = '" ~ status ~ "', cause = " ~ evalmart.literal(cause[:2000]) ~ ' where ' ~ is_this
    ) %}
    {% if waiting %}
        {% do run_query(
            'update ' ~ table ~ ' set waiting_models = case when ' ~ is_this ~ " then '" ~ waiting | join(' ') ~ "' end"
            ~ " where resolved_at is null and status != 'running'"
        ) %}
        {% do run_query('delete from ' ~ table ~ " where status = 'partial' and not " ~ is_this) %}
    {% endif %}
    {% do evalmart.dialect('tell_readers')(table, is_this) %}
{% endmacro %}


{% macro record_whole() %}
    {% set table = evalmart.unfinished_builds() %}
    {% do run_query('delete from ' ~ table ~ " where status = 'partial' or build_id = '" ~ invocation_id ~ "'") %}
    {% do run_query(
        'update ' ~ table ~ ' set resolved_at = ' ~ evalmart.utc_now() ~ ', waiting_models = null'
        ~ " where resolved_at is null and status != 'running'"
    ) %}
{% endmacro %}


{% macro duckdb__tell_readers(table, is_this) %}{% endmacro %}

{# A reader sees only its applications' rows. Those omit the cause, which may quote another application's data. #}
{% macro snowflake__tell_readers(table, is_this) %}
    {% set layout = evalmart.snowflake_layout() %}
    {% do evalmart.create_secure_view(layout, table.identifier | upper, table) %}
    {% set insert %}
        insert into {{ table }} (build_id, app_name, target_name, status, cause, started_at)
        select distinct
            builds.build_id, granted.app_name, builds.target_name, builds.status,
            'The role that builds can read the cause in evalmart__unfinished_builds.', builds.started_at
        from {{ table }} as builds
        cross join {{ layout.app_roles }} as granted
        where {{ is_this }} and granted.schema_name = {{ evalmart.literal(layout.schema_name) }}
    {% endset %}
    {% do run_query(insert) %}
{% endmacro %}
