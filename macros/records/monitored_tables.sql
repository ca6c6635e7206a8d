{# Monitors that name a model or a source, whose rows are live records. #}

{# One entry for each application and table, however many monitors score it. #}
{% macro monitored_tables() %}
    {% set tables = {} %}
    {% for entry in evalmart.as_list(evalmart.setting('monitors')) %}
        {% set where = 'entry ' ~ loop.index ~ ' of evalmart_monitors' %}
        {% if entry is mapping and ['model', 'source', 'columns', 'carry'] | select('in', entry) | list %}
            {% set name = evalmart.as_list(entry.get('model') or entry.get('source')) | join('.') %}
            {% set table = tables.setdefault((entry.get('app_name') | string, name), {
                'name': name, 'where': where, 'app_name': entry.get('app_name'), 'model': entry.get('model'),
                'package': entry.get('package'), 'source': entry.get('source'), 'columns': {}, 'carry': [], 'since': [],
            }) %}
            {% do evalmart.add_monitor(table, entry, where) if execute %}
        {% endif %}
    {% endfor %}
    {% for table in tables.values() if execute %}
        {% do evalmart.check_columns(table.columns, table.where) %}
    {% endfor %}
    {{ return(tables.values() | list) }}
{% endmacro %}


{% macro add_monitor(table, entry, where) %}
    {% set columns = entry.get('columns') or {} %}
    {% do evalmart.check_keys(columns, '`columns` of ' ~ where, []) if columns is not mapping %}
    {% for field, column in columns.items() if table.columns.setdefault(field, column) != column %}
        {% do evalmart.fail(
            where ~ ' maps ' ~ field ~ ' to another column than ' ~ table.where ~ ', which names the same table. '
            ~ 'A row is one record of an application, so give one of the two another app_name.'
        ) %}
    {% endfor %}
    {% do table.carry.extend(evalmart.as_list(entry.get('carry'))) %}
    {% do table.since.append(entry.get('since')) %}
    {# Where no column gives the version, the monitor's own names that of the rows. #}
    {% set version = table.get('app_version') or entry.get('app_version') %}
    {% do table.update({'app_version': none if 'app_version' in table.columns else version}) %}
{% endmacro %}


{# A query for a table's rows, from the earliest `since` of its monitors on. #}
{% macro monitored_rows(table, position) %}
    select *, {{ evalmart.literal(table.name) }} as table_name
    from ({{ evalmart.given_rows(table, position, table.where) }}) as every_row
    {% if table.since and none not in table.since %}
        where started_at is null
            or started_at >= {{ evalmart.text_to_utc(evalmart.literal(table.since | map('string') | min)) }}
    {% endif %}
{% endmacro %}


{# A row that was changed or deleted leaves the traffic. One that is older than all that its table still holds has
   only expired there, and stays. #}
{% macro drop_rows_gone_from_traffic() %}
    {% set rows = ref('stg_evalmart__monitored_rows') %}
    {% if not flags.EMPTY and evalmart.monitored_tables() %}
        delete from {{ this }} where record_id in (
            select held.record_id
            from {{ this }} as held
            inner join (
                select app_name, table_name, min(started_at) as first_started_at from {{ rows }} group by app_name, table_name
            ) as covered on held.app_name = covered.app_name and held.table_name = covered.table_name
            where held.started_at >= covered.first_started_at and held.record_id not in (select record_id from {{ rows }})
        )
    {% endif %}
{% endmacro %}
