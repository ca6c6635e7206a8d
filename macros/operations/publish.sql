{# After a build that is not whole, only evalmart__unfinished_builds is replaced. #}
{% macro publish(is_whole=true) %}{{ return(evalmart.dialect('publish')(is_whole)) }}{% endmacro %}

{# There readers do not block a build, so they read the tables themselves. #}
{% macro snowflake__publish(is_whole) %}{% endmacro %}

{% macro duckdb__publish(is_whole) %}
    {% if flags.EMPTY or not evalmart.has_plugin() %}{{ return('') }}{% endif %}
    {% set public = {} %}
    {% for name, node in evalmart.own_models().items()
        if is_whole and name.startswith('evalmart__') and node.config.materialized != 'ephemeral' %}
        {% set relation = evalmart.existing(name) %}
        {% if relation %}{% do public.update({name: relation | string}) %}{% endif %}
    {% endfor %}
    {# Not from dbt's cache of relations, which knows nothing of a table that a hook made. #}
    {% if evalmart.is_building() %}
        {% do public.update({'evalmart__unfinished_builds': evalmart.unfinished_builds() | string}) %}
    {% endif %}
    {% set is_own_file = project_name == 'evalmart' %}
    {% set plan = {
        'relations': public,
        'is_whole': is_whole,
        'events_query': evalmart.all_events() if is_whole else none,
        'is_own_file': is_own_file,
        'target': 'bundled' if is_own_file else target.name,
        'published_target': evalmart.setting('published_target') and evalmart.setting('published_target') | string,
    } %}
    {% do run_query('checkpoint') if is_own_file and is_whole %}
    {% set path = run_query('select evalmart_publish(' ~ evalmart.literal(tojson(plan)) ~ ')')[0][0] %}
    {% do log('evalmart: published ' ~ path, info=true) if is_whole %}
{% endmacro %}
