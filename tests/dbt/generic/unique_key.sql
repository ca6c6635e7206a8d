{# `dbt test` checks every row. In a table that grows with history, a build checks the keys that it has written:
   those of the changed records, of the newest load, or of its own build id. #}
{% test unique_key(model, columns, new_by=none) %}
    {% set states = evalmart.existing('int_evalmart__record_states') if new_by %}
    {% set marks = evalmart.change_marks() if states %}
    {% set is_new = {
        'record': 'record_id in (' ~ evalmart.changed_keys('record', states, marks.open_from) ~ ')',
        'load_id': 'load_id is null or load_id = (select max(load_id) from ' ~ model ~ ')',
        'build_id': "build_id = '" ~ invocation_id ~ "'",
    }.get(new_by) if marks and marks.open_from and flags.WHICH == 'build' %}
    select {{ columns | join(', ') }}
    from {{ model }}
    {% if is_new %}where {{ columns[0] }} in (select {{ columns[0] }} from {{ model }} where {{ is_new }}){% endif %}
    group by {{ columns | join(', ') }}
    having count(*) > 1
{% endtest %}
