{# `evalmart_alerts`: each day of live traffic against the days before it. #}

{% macro check_alert(alert, where) %}
    {% do evalmart.check_keys(alert, where, ['app_name', 'metric'], [
        'max_drop', 'window_days', 'min_count', 'recent_days', 'severity', 'app_version', 'source', 'judge',
    ]) %}
    {% if alert.metric is not string %}{% do evalmart.fail(where ~ ' needs the name of one `metric`.') %}{% endif %}
    {% if 'max_drop' in alert %}{% do evalmart.check_number(alert.max_drop, 'max_drop in ' ~ where, 0) %}{% endif %}
    {% for key, least, most in [('window_days', 1, 36500), ('min_count', 1, none), ('recent_days', 0, 36500)] if key in alert %}
        {% do evalmart.check_count(alert[key], key ~ ' in ' ~ where, least, most) %}
    {% endfor %}
    {% do evalmart.check_severity(alert, where) %}
{% endmacro %}


{# A query for one row per entry. #}
{% macro declared_alerts() %}
    {% for alert in [{}] + (evalmart.as_list(evalmart.setting('alerts')) if execute else []) %}
        {% do evalmart.check_alert(alert, 'entry ' ~ loop.index0 ~ ' of evalmart_alerts') if not loop.first %}
        {{ 'union all' if not loop.first }}
        select
            {{ loop.index0 }} as alert_number,
            {%- for key in ['app_name', 'app_version', 'metric', 'source', 'judge'] %}
            {{ evalmart.literal(alert.get(key)) }} as {{ key }},
            {%- endfor %}
            {%- for key, default in {'window_days': 7, 'min_count': 2, 'recent_days': 2}.items() %}
            {{ alert.get(key, default) | int }} as {{ key }},
            {%- endfor %}
            {{ evalmart.number(alert.get('max_drop', 0)) }} as max_drop,
            {{ evalmart.literal(alert.get('severity', 'warn')) }} as severity
        {{ 'from (select 1 as one) as nothing where false' if loop.first }}
    {% endfor %}
{% endmacro %}


{# A query for the live scores that each row of `declared` is about. #}
{% macro watched_scores(declared) %}
    {% set is_watched = 'run_id is null and app_name in (select app_name from ' ~ declared ~ ')' %}
    select
        declared.alert_number, cast(records.started_at as date) as day, {{ evalmart.scorer_columns('scores') }},
        scores.higher_is_better, scores.score, scores.status
    from ({{ evalmart.scores_with_people_pooled(is_watched) }} union all {{ evalmart.record_measures(is_watched) }}) as scores
    inner join {{ ref('evalmart__records') }} as records on scores.record_id = records.record_id
    inner join {{ declared }} as declared
        on scores.app_name = declared.app_name and scores.metric_name = declared.metric
        -- People's ratings count only on request.
        and coalesce(scores.source = declared.source, scores.source != 'human')
        and (declared.judge is null or scores.judge_name = declared.judge)
        and (declared.app_version is null or records.app_version = declared.app_version)
{% endmacro %}


{# A query for the difference between the two `sides` of each day, with Welch's 98% interval. So a steady
   metric seems to drop on one day in a hundred. The sides come from `with_mean_interval`. #}
{% macro daily_differences(sides) %}
    {% set grain = 'alert_number, day, ' ~ evalmart.scorer_columns() %}
    {% set uncertainty = '(squares / (sample_size * (sample_size - 1)))' %}
    select
        *,
        mean_score - baseline_mean_score as mean_delta,
        sqrt(delta_variance) * {{ evalmart.t_beyond('degree_count', evalmart.number(0.01)) }} as delta_margin
    from (
        select
            {{ grain }},
            {{ evalmart.direction() }} as higher_is_better,
            {%- for column in ['mean_score', 'scored_count', 'failed_count'] %}
            max(case when is_the_day then {{ column }} end) as {{ column }},
            max(case when not is_the_day then {{ column }} end) as baseline_{{ column }},
            {%- endfor %}
            sum(case when is_the_day then centre else -centre end) as delta_centre,
            sum({{ uncertainty }}) as delta_variance,
            greatest(floor(coalesce(
                power(sum({{ uncertainty }}), 2) / nullif(sum(power({{ uncertainty }}, 2) / (sample_size - 1)), 0), 1
            )), 1) as degree_count
        from {{ sides }}
        where scored_count > 1
        group by {{ grain }}
        having count(*) = 2
    ) as differences
{% endmacro %}


{% macro is_recent_alert(severity) -%}
    severity = '{{ severity }}' and recent_until >= cast({{ evalmart.utc_now() }} as date)
{%- endmacro %}


{# Called when dbt ends. An alert with nothing to read would stay quiet for ever. #}
{% macro report_idle_alerts() %}
    {% set days = evalmart.existing('evalmart__daily_quality') %}
    {% set query %}
        select declared.alert_number
        from ({{ evalmart.declared_alerts() }}) as declared
        left join {{ days }} as days
            on declared.app_name = days.app_name and days.is_live
            and (declared.app_version is null or days.app_version = declared.app_version)
            and (declared.metric in ('latency_ms', 'total_tokens', 'cost_usd', 'error_rate') or (
                declared.metric = days.metric_name and days.mean_score is not null
                and coalesce(days.source = declared.source, days.source != 'human')
                and (declared.judge is null or days.judge_name = declared.judge)
            ))
        where days.app_name is null
        order by 1
    {% endset %}
    {% for row in (run_query(query) if days else []) %}
        {% set alert = evalmart.as_list(evalmart.setting('alerts'))[row[0] | int - 1] %}
        {% do log(
            'evalmart: entry ' ~ row[0] | int ~ ' of evalmart_alerts cannot fire, since the live traffic of ' ~ alert.app_name
            ~ ' has no such numbers for ' ~ alert.metric ~ '. A monitor in evalmart_monitors gives it scores.', info=true
        ) %}
    {% endfor %}
{% endmacro %}
