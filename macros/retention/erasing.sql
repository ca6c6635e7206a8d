{#
    Erases what is left of the text of all expired records, and so also what arrived for them late. With a `cutoff`,
    so goes what scorers did outside runs before then, which names no record. Each step may be repeated, and what
    a step selects by goes after it.
#}
{% macro erase_expired_text(cutoff) %}
    {% set is_expired = 'record_id in (select record_id from ' ~ evalmart.expired('records') ~ ')' %}
    {% set is_old = 'run_id is null and timestamp < ' ~ cutoff if cutoff else 'false' %}
    {% set events = evalmart.dialect('erasable_events')() %}
    {% do evalmart.dialect('mark_remains')() %}

    {% set reported = evalmart.hold_ids('reported', evalmart.reported_calls(events, is_old)) %}
    {% do evalmart.erase_expired_replies(reported) %}
    {% do evalmart.erase_expired_explanations(is_expired) %}
    {% set is_erased %}
        (event_type in ('span', 'scorer_span') and {{ is_expired }})
        or (event_type = 'scorer_span' and {{ is_old }})
        or (event_type = 'score' and event_id in (select event_id from {{ evalmart.expired('scores') }}))
        or (event_type = 'judge_call' and event_id in (select id from {{ reported }} where is_expired))
    {% endset %}
    {% do evalmart.delete_from('stg_evalmart__judge_call_events',
        'event_id in (select id from ' ~ reported ~ ' where is_expired)') %}
    {% do evalmart.dialect('erase_events_where')(is_erased) %}
    {% do run_query('drop table ' ~ reported) %}
    {% for name in ['evalmart__spans', 'stg_evalmart__spans'] %}{% do evalmart.delete_from(name, is_expired) %}{% endfor %}
{% endmacro %}


{% macro delete_from(name, condition) %}
    {% set table = evalmart.existing(name) %}
    {% do run_query('delete from ' ~ table ~ ' where ' ~ condition) if table %}
{% endmacro %}


{# People's ratings stay whole. #}
{% macro erase_expired_explanations(is_expired) %}
    {% set explanation = evalmart.expired_explanation() %}
    {% set rule_scores = evalmart.existing('int_evalmart__rule_scores') %}
    {% if rule_scores %}
        {% do run_query(
            'update ' ~ rule_scores ~ ' set explanation = ' ~ explanation ~ ', details = null'
            ~ ' where explanation is distinct from ' ~ explanation ~ ' and ' ~ is_expired
        ) %}
    {% endif %}
    {% set scores = evalmart.existing('stg_evalmart__score_events') %}
    {% if scores %}
        {% set given %}
            select * from {{ scores }}
            where source != 'human' and {{ is_expired }}
            qualify row_number() over (partition by event_id order by load_id) = 1
        {% endset %}
        {% do evalmart.dialect('run_in_turn')([evalmart.insert_expired('scores', given, 'event_id')]) %}
        {% do evalmart.take_expired_rows('scores', scores, 'event_id') %}
    {% endif %}
{% endmacro %}


{# Puts the stored rows in the place of a model's own. Another target may have stored them. #}
{% macro take_expired_rows(name, table, key) %}
    {% set expired, columns = evalmart.expired(name), evalmart.expired_columns()[name] | join(', ') %}
    {% do run_query(
        'delete from ' ~ table ~ ' where explanation is distinct from ' ~ evalmart.expired_explanation()
        ~ ' and ' ~ key ~ ' in (select ' ~ key ~ ' from ' ~ expired ~ ')'
    ) %}
    {% do run_query(
        'insert into ' ~ table ~ ' (' ~ columns ~ ') select ' ~ columns ~ ' from ' ~ expired ~ ' as kept'
        ~ ' where not exists (select 1 from ' ~ table ~ ' as held where held.' ~ key ~ ' = kept.' ~ key ~ ')'
    ) %}
{% endmacro %}
