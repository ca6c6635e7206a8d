{#
    A query for the records and rules that are to be applied: what is asked for and has no row yet, and the rows
    whose record or rule has changed. Rules cost nothing, so an edit applies to earlier runs too, which stay comparable.
#}
{% macro wanted_rules() %}
    {% set metric = 'coalesce(declared.metric, asked.metric)' %}
    with declared as ({{ evalmart.declared_rules() }})
    select
        records.record_id,
        records.revision,
        records.reading_version,
        asked.metric_name,
        {{ metric }} as metric,
        {{ evalmart.json_text(metric, ['kind']) }} as kind,
        declared.metric is not null as is_declared
    from (
        select assigned.record_id, assigned.metric_name, assigned.metric
        from {{ ref('int_evalmart__assignments') }} as assigned
        where assigned.is_rule
        {% if is_incremental() %}
            and not exists (
                select 1 from {{ this }} as held
                where held.record_id = assigned.record_id and held.metric_name = assigned.metric_name
            )
            union all
            select held.record_id, held.metric_name, held.metric
            from {{ this }} as held
            inner join {{ ref('evalmart__records') }} as today on held.record_id = today.record_id
            left join declared on held.metric_name = declared.metric_name
            where held.revision != today.revision
                or held.reading_version != today.reading_version
                or held.metric_version != declared.metric_version
                or (held.status = 'undeclared' and declared.metric is not null)
        {% endif %}
    ) as asked
    inner join {{ ref('evalmart__records') }} as records on asked.record_id = records.record_id
    left join declared on asked.metric_name = declared.metric_name
    where records.expired_at is null
{% endmacro %}


{# A query for the rules of today's `evalmart_metrics`. #}
{% macro declared_rules() %}
    {% set defined %}
        (
            select cast(null as varchar) as metric_name, cast(null as varchar) as metric
            from (select 1 as one) as nothing where false
            {% for name, entry in evalmart.declared_entries().items() if entry.get('sql') or entry.get('tool_match') %}
                union all select {{ evalmart.literal(name) }}, {{ evalmart.metric_definition(name, '') }}
            {% endfor %}
        )
    {% endset %}
    select metric_name, metric, {{ evalmart.json_text('metric', ['version']) }} as metric_version from {{ defined }} as defined
{% endmacro %}


{# {name: expression}. Anyone who can write an event can store a definition, so SQL is taken from the vars alone. #}
{% macro sql_rules() %}
    {% set expressions = {} %}
    {% if execute and flags.WHICH in ('build', 'run', 'retry') and not flags.EMPTY %}
        {% for name, entry in evalmart.declared_entries().items() if entry.get('sql') %}
            {% do expressions.update({name: entry.sql}) %}
        {% endfor %}
    {% endif %}
    {{ return(expressions) }}
{% endmacro %}
