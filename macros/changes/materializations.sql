{# The model selects rows with a `state`, a digest of their key and of all that they depend on. A new state gets
   the open `change_id`. So does one that has gone, whose row stays for a while with no state. #}
{% materialization evalmart_states, default %}
    {% set relation, marks = this.incorporate(type='table'), evalmart.change_marks() or {'change_id': 0} %}
    {{ run_hooks(pre_hooks, inside_transaction=false) }}
    {{ run_hooks(pre_hooks) }}
    {% if marks.open_from and load_cached_relation(this) %}
        {% set current = make_temp_relation(relation) %}
        {% do run_query(get_create_table_as_sql(true, current, sql)) %}
        {% do evalmart.run_together([
            'delete from ' ~ relation ~ ' where state is null and change_id < ' ~ (marks.previous_id or marks.open_from),
            'update ' ~ relation ~ ' set state = null, change_id = ' ~ marks.change_id
            ~ ' where state is not null and state not in (select state from ' ~ current ~ ')',
            'insert into ' ~ relation ~ ' select *, ' ~ marks.change_id ~ ' from ' ~ current
            ~ ' where state not in (select state from ' ~ relation ~ ' where state is not null)',
        ]) %}
        {% do run_query('drop table ' ~ current) %}
    {% else %}
        {% do evalmart.replace_table(
            relation, 'select *, cast(' ~ marks.change_id ~ ' as bigint) as change_id from (' ~ sql ~ '\n) as states'
        ) %}
    {% endif %}
    {{ return(evalmart.finish_table(relation, post_hooks)) }}
{% endmaterialization %}


{# The model selects the rows of what has changed, which replace those in the table. `meta.changes_with` says
   what that is. A model whose columns follow the data says `has_varying_columns`. #}
{% materialization evalmart_changes, default %}
    {% set relation, meta = this.incorporate(type='table'), model.config.meta %}
    {% set stored, scope = load_cached_relation(this), evalmart.change_scope(meta.changes_with) %}
    {{ run_hooks(pre_hooks, inside_transaction=false) }}
    {{ run_hooks(pre_hooks) }}
    {% set open_from, change_count = run_query(
        'select ' ~ evalmart.open_from() ~ ', count(*) from (' ~ evalmart.changed_keys(meta.changes_with) ~ ') as changed'
    )[0] %}
    {% if not (open_from and stored and stored.is_table) or (change_count and not scope.of_row) %}
        {% do evalmart.replace_table(relation, sql) %}
    {% elif meta.has_varying_columns and evalmart.columns_of(sql) != evalmart.columns_of('select * from ' ~ relation) %}
        {% do evalmart.replace_table(relation, sql.replace(evalmart.open_from(), '0')) %}
    {% elif change_count %}
        {% do evalmart.run_together([
            'delete from ' ~ relation ~ ' where ' ~ evalmart.is_changed(meta.changes_with),
            'insert into ' ~ relation ~ ' select * from (' ~ sql ~ '\n) as changed_rows',
        ]) %}
    {% else %}
        {% do store_raw_result('main', message='UNCHANGED', code='SKIP', rows_affected=0) %}
    {% endif %}
    {{ return(evalmart.finish_table(relation, post_hooks)) }}
{% endmaterialization %}


{% macro changes_with(kind) %}
    {{ config(materialized='evalmart_changes', meta=dict(kwargs, changes_with=kind)) }}
    {# The materialization reads the states, even where the model does not. #}
    {% do evalmart.changed_keys(kind) %}
{% endmacro %}
