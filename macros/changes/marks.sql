{#
    int_evalmart__change_marks has one row. Changes carry its `change_id` until a build has taken them through
    every model, which settles them and starts a new id. Models compute again the rows whose id is `open_from`
    or later, so a build that fails or is killed leaves nothing to repair. An `open_from` of 0 takes in everything,
    and so does a table with no row.
#}

{% macro first_marks() %}
    select
        cast({{ evalmart.clock_id() }} as bigint) as change_id,
        cast(0 as bigint) as open_from,
        cast(null as bigint) as previous_id,
        cast('{{ evalmart.build_digest() }}' as varchar) as build_digest,
        cast('{{ invocation_id }}' as varchar) as build_id
{% endmacro %}


{% macro clock_id() -%}
    {{ dbt.datediff("cast('2020-01-01' as timestamp)", evalmart.utc_now(), 'millisecond') }}
{%- endmacro %}


{# The row as a mapping, or none before the first build. #}
{% macro change_marks() %}
    {% set table = evalmart.existing('int_evalmart__change_marks') %}
    {% for row in (run_query('select change_id, open_from, coalesce(previous_id, 0) from ' ~ table) if table else []) %}
        {{ return({'change_id': row[0] | int, 'open_from': row[1] | int, 'previous_id': row[2] | int}) }}
    {% endfor %}
    {{ return(none) }}
{% endmacro %}


{# Of all that could give the same records other rows: the package's code, and the settings. #}
{% macro build_digest() %}
    {% if not execute %}{{ return('') }}{% endif %}
    {% set parts = evalmart | dictsort | map(attribute='1.macro.macro_sql') | list %}
    {% for name, node in evalmart.own_models() | dictsort %}
        {% do parts.append([name, node.schema, node.alias, node.checksum.checksum, node.config.materialized] | string) %}
    {% endfor %}
    {% for name in ['metrics', 'monitors', 'feedback', 'carry', 'max_judge_attempts'] %}
        {% do parts.append(var('evalmart_' ~ name, none) | string) %}
    {% endfor %}
    {% do parts.append(evalmart.segment_names() | string) %}
    {{ return(local_md5(parts | join)) }}
{% endmacro %}


{# For what changes rows without a trace in their states, such as a purge, whose role may only delete. #}
{% macro forget_changes(condition='true') %}
    {% set table = evalmart.existing('int_evalmart__change_marks') %}
    {% do run_query('delete from ' ~ table ~ ' where ' ~ condition) if table %}
{% endmacro %}


{% macro open_changes() %}
    {% set table = evalmart.existing('int_evalmart__change_marks') %}
    {% if not table %}{{ return('') }}{% endif %}
    {% set lacking = [] %}
    {% for name in evalmart.selected_models() %}
        {% set config = graph.nodes['model.evalmart.' ~ name].config %}
        {% if config.full_refresh or (config.materialized != 'ephemeral' and not evalmart.existing(name)) %}
            {% do lacking.append(name) %}
        {% endif %}
    {% endfor %}
    {% set is_alike = not (lacking or flags.FULL_REFRESH or flags.EMPTY) %}
    {% do evalmart.forget_changes("build_digest != '" ~ evalmart.build_digest() ~ "'" if is_alike else 'true') %}
    {% if evalmart.change_marks() %}
        {% do run_query('update ' ~ table ~ " set build_id = '" ~ invocation_id ~ "'") %}
    {% else %}
        {% do run_query('insert into ' ~ table ~ evalmart.first_marks()) %}
    {% endif %}
{% endmacro %}


{# `built` names the models that this build made. #}
{% macro settle_changes(built) %}
    {% set table, states = evalmart.existing('int_evalmart__change_marks'), evalmart.existing('int_evalmart__record_states') %}
    {# On Snowflake builds can overlap, and the slower one may have written older rows over newer ones. #}
    {% do evalmart.forget_changes("build_id != '" ~ invocation_id ~ "'") %}
    {% for name, node in evalmart.own_models().items() if node.config.materialized != 'ephemeral' %}
        {# A project may have made a view or a plain table of a mart, which then needs every row. #}
        {% set own = node.config_call_dict.get('materialized') %}
        {% if (name not in built and evalmart.existing(name)) or (own == 'evalmart_changes' != node.config.materialized) %}
            {{ return('') }}
        {% endif %}
    {% endfor %}
    {% set next_id = table and run_query(
        'select max(greatest(change_id + 1, ' ~ evalmart.clock_id() ~ ')) from ' ~ table
    )[0][0] | int %}
    {% if not (states and next_id) %}{{ return('') }}{% endif %}
    {# First, so that a kill in between loses no waiting record. #}
    {% set waiting = evalmart.existing('int_evalmart__open_requests') %}
    {% do run_query(
        'update ' ~ states ~ ' set change_id = ' ~ next_id
        ~ ' where record_id in (select record_id from ' ~ waiting ~ ' where is_pending)'
    ) if waiting %}
    {% set statement %}
        update {{ table }} set
            previous_id = nullif(open_from, 0), change_id = {{ next_id }}, open_from = {{ next_id }}
        where build_id = '{{ invocation_id }}'
    {% endset %}
    {% do run_query(statement) %}
{% endmacro %}
