{# dbt lets the root project's config override a package's, even what a model's own file says. #}

{# Why this build could erase stored rows, or none. #}
{% macro danger_to_history() %}
    {% if invocation_args_dict.get('sample') and (evalmart.setting('tables') or evalmart.monitored_tables()) %}
        {{ return(
            'with --sample, the rows outside the sample would leave their runs. Add `--exclude package:evalmart`.'
        ) }}
    {% endif %}
    {% set harmless_hooks = [] %}
    {% for node in evalmart.own_models().values() %}
        {% set setting = evalmart.overridden_setting(node) or evalmart.erasing_hook(node, harmless_hooks) %}
        {% if setting %}
            {{ return(
                'dbt_project.yml gives ' ~ node.name ~ ' ' ~ setting ~ ', which could erase paid verdicts or past runs. '
                ~ 'Nothing was built. Move that setting under `models: ' ~ project_name ~ ':`.'
            ) }}
        {% endif %}
    {% endfor %}
    {{ return(none) }}
{% endmacro %}


{% macro overridden_setting(node) %}
    {% set own = node.config_call_dict %}
    {% set materialized = own.get('materialized', 'table') %}
    {# A mart holds nothing that the next build cannot compute again. #}
    {% set is_mart = node.fqn[1] == 'marts' and materialized in ('table', 'view', 'evalmart_changes') %}
    {% set allowed = {'materialized': [materialized] + (['table', 'view'] if is_mart else [])} %}
    {% if materialized == 'incremental' %}
        {% do allowed.update({'on_schema_change': [own.get('on_schema_change', 'append_new_columns'), 'fail']}) %}
        {% for key in ['incremental_strategy', 'unique_key', 'incremental_predicates', 'predicates'] %}
            {% do allowed.update({key: [own.get(key)]}) %}
        {% endfor %}
        {% if own.get('full_refresh') is false %}{% do allowed.update({'full_refresh': [false]}) %}{% endif %}
    {% endif %}
    {% for key, values in allowed.items() if node.config.get(key) not in values %}
        {{ return('`' ~ key ~ ': ' ~ node.config.get(key) ~ '`') }}
    {% endfor %}
    {{ return(none) }}
{% endmacro %}


{# A hook may grant, comment or log, but not change the rows of our tables. `harmless` collects those already read. #}
{% macro erasing_hook(node, harmless) %}
    {% set erases = '(?is)\\b(delete\\s+from|truncate|drop(\\s+(table|view|column|schema)|_relation)|update\\s.*\\sset\\s'
        ~ '|merge\\s+into|or\\s+replace\\s+(\\w+\\s+)?(table|view)|insert\\s+overwrite|rename\\s+(to|column)|swap\\s+with)' %}
    {% set hooks = (node.config['pre-hook'] + node.config['post-hook']) | map(attribute='sql') | list %}
    {% set own = evalmart.as_list(node.config_call_dict.get('pre-hook'))
        + evalmart.as_list(node.config_call_dict.get('post-hook')) %}
    {% for hook in hooks + [node.config.get('sql_header') or ''] if hook not in harmless and hook not in own %}
        {% set text = evalmart.with_called_macros(hook) %}
        {% if modules.re.search(erases, text) and modules.re.search('(?i)\\bthis\\b|evalmart', text) %}
            {{ return('the hook `' ~ hook | trim | truncate(100) ~ '`') }}
        {% endif %}
        {% do harmless.append(hook) %}
    {% endfor %}
    {{ return(none) }}
{% endmacro %}


{# A hook's text and the source of the macros that it leads to. Rendering it would run its queries. #}
{% macro with_called_macros(hook) %}
    {% set texts = [hook] %}
    {% for text in texts %}
        {% for package, name in modules.re.findall('(?:(\\w+)\\.)?(\\w+)\\s*\\(', text) %}
            {% set called = context.get(package, {})[name] if package else context.get(name) %}
            {% set source = called.macro if called and called.macro is defined else none %}
            {% if source and source.package_name not in ('evalmart', 'dbt', 'dbt_' ~ target.type) %}
                {% do texts.append(source.macro_sql) if source.macro_sql not in texts %}
            {% endif %}
        {% endfor %}
    {% endfor %}
    {{ return(texts | join('\n')) }}
{% endmacro %}
