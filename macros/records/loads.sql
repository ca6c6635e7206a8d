{# The newest load that this model has taken in. Each model keeps its own, so any can be rebuilt or skipped alone. #}
{% macro last_load() -%}
    {% if is_incremental() %}(select coalesce(max(load_id), 0) from {{ this }}){% else %}0{% endif %}
{%- endmacro %}


{# A relation of the events of one type that this model has not taken in, with their load_id. #}
{% macro new_events(event_type, last_load=none) -%}
    {%- set batches -%}
        from {{ ref('int_evalmart__loads') }}
        where event_type = '{{ event_type }}' and load_id > {{ last_load or evalmart.last_load() }}
    {%- endset -%}
    (
        select events.*, batches.load_id
        from {{ evalmart.events_in_batches('select batch_id ' ~ batches) }} as events
        inner join (select distinct batch_id, load_id {{ batches }}) as batches
            on events.batch_id = batches.batch_id
        where events.event_type = '{{ event_type }}'
    )
{%- endmacro %}


{# One of our models if it has been built, else none. Unlike ref(), this adds no edge to the graph. #}
{% macro existing(name) %}
    {% if not execute %}{{ return(none) }}{% endif %}
    {% set node = graph.nodes.get('model.evalmart.' ~ name) %}
    {{ return(adapter.get_relation(node.database, node.schema, node.alias) if node else none) }}
{% endmacro %}
