{# The on-run-end hook. It runs in the user's project too, so it does nothing unless one of our models did. #}
{% macro finish_build(results) %}
    {% if not execute or flags.EMPTY %}{{ return('') }}{% endif %}
    {% set built = [] %}
    {% for result in results
        if result.node.package_name == 'evalmart' and result.node.resource_type == 'model' and result.status == 'success' %}
        {% do built.append(result.node.name) %}
    {% endfor %}
    {% if 'evalmart__judge_backlog' in built %}{% do evalmart.report_backlog() %}{% endif %}
    {% do evalmart.report_gates(results) %}
    {% if built %}{% do evalmart.publish() %}{% endif %}
    {{ return('') }}
{% endmacro %}


{% macro report_backlog() %}
    {% set advice = {
        'budget': 'a budget ran out, or their run was cancelled. Later builds take them up.',
        'retryable': 'the judge did not answer. The next build tries again.',
        'judging_off': 'judging is off for this build.',
    } %}
    {% for judge, reason, error, call_count in run_query(
        'select judge_name, reason, max(error), sum(call_count) from ' ~ evalmart.existing('evalmart__judge_backlog')
        ~ ' group by judge_name, reason order by judge_name, reason'
    ) %}
        {% do log('evalmart: ' ~ call_count | int ~ ' calls to ' ~ judge ~ ' are pending: ' ~ (error or advice[reason]), info=true) %}
    {% endfor %}
{% endmacro %}


{% macro publish() %}{{ return(evalmart.dialect('publish')()) }}{% endmacro %}

{# There readers do not block a build, so they read the tables themselves. #}
{% macro snowflake__publish() %}{% endmacro %}

{% macro duckdb__publish() %}
    {% if not evalmart.has_plugin() %}{{ return('') }}{% endif %}
    {% set public = {} %}
    {% for node in graph.nodes.values()
        if node.package_name == 'evalmart' and node.resource_type == 'model' and node.name.startswith('evalmart__') %}
        {% set relation = evalmart.existing(node.name) %}
        {% if relation %}{% do public.update({node.name: relation | string}) %}{% endif %}
    {% endfor %}
    {% set plan = {'relations': public, 'events_query': evalmart.all_events(), 'is_own_file': project_name == 'evalmart'} %}
    {% do run_query('checkpoint') if plan.is_own_file %}
    {% do run_query('select evalmart_publish(' ~ evalmart.literal(tojson(plan)) ~ ')') %}
{% endmacro %}
