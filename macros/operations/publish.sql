{# After a build that is not whole, only evalmart__unfinished_builds is replaced. A copy that was made at
   one of `known_ids` of int_evalmart__change_marks needs only the rows that have changed since. #}
{% macro publish(is_whole=true, known_ids=[]) %}{{ return(evalmart.dialect('publish')(is_whole, known_ids)) }}{% endmacro %}

{# There readers do not block a build, so they read the tables themselves. #}
{% macro snowflake__publish(is_whole, known_ids) %}{% endmacro %}

{% macro duckdb__publish(is_whole, known_ids) %}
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
        'changes': evalmart.changes_to_publish(public) if known_ids and is_whole else {},
        'known_ids': known_ids,
        'change_id': (evalmart.change_marks() or {}).get('open_from', 0),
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


{# For each table that grows with history, the conditions on its rows that have `gone` from the copy and are `added`
   to it. They may use a `mark`, which is computed first. Other tables are copied whole. #}
{% macro changes_to_publish(public) %}
    {% set changes, mark = {}, "getvariable('evalmart_mark')" %}
    {% for name, node in evalmart.own_models().items() if name in public %}
        {% set source, copy = public[name], 'evalmart_draft.main.' ~ name %}
        {% set kind = 'record' if name in ('evalmart__records', 'evalmart__tool_calls') else node.config.meta.changes_with %}
        {% set loaded_by = {'evalmart__spans': 'record_id', 'evalmart__dataset_rows': 'version_id'}.get(name) %}
        {% if kind %}
            {% set scope = evalmart.change_scope(kind) %}
            {% set keys = evalmart.changed_keys(kind, evalmart.existing(scope.states), "getvariable('evalmart_since')") %}
            {% set is_changed = (scope.of_row ~ ' in (' if scope.of_row else 'exists (') ~ keys ~ ')' %}
            {% do changes.update({name: {'gone': is_changed, 'added': is_changed}}) %}
        {% elif loaded_by %}
            {% do changes.update({name: {
                'mark': 'select coalesce(max(load_id), 0) from ' ~ copy,
                'gone': loaded_by ~ ' in (select ' ~ loaded_by ~ ' from ' ~ source ~ ' where load_id > ' ~ mark ~ ')',
                'added': 'load_id > ' ~ mark,
            }}) %}
        {% elif name == 'evalmart__judge_calls' %}
            {% do changes.update({name: {
                'mark': 'select max(rowid) - count(*) + (select count(*) from ' ~ copy ~ ') from ' ~ source,
                'gone': 'false',
                'added': 'rowid > ' ~ mark,
            }}) %}
        {% elif name == 'evalmart__sessions' %}
            {% do changes.update({name: {
                'gone': 'revision not in (select revision from ' ~ source ~ ')',
                'added': 'revision not in (select revision from ' ~ copy ~ ')',
            }}) %}
        {% endif %}
    {% endfor %}
    {{ return(changes) }}
{% endmacro %}
