{# What a gate may limit, and how a reason words it. #}
{% macro gate_checks() %}
    {{ return({
        'min_score': {'words': 'mean score', 'needs_metric': true},
        'max_score': {'words': 'mean score', 'needs_metric': true},
        'min_pass_rate': {'words': 'pass rate', 'needs_metric': true, 'is_share': true},
        'min_pass_all_k': {'words': 'chance that all k trials pass', 'needs_metric': true, 'is_share': true},
        'min_coverage': {'words': 'coverage', 'needs_metric': true, 'is_share': true},
        'max_regression': {'words': 'regression', 'needs_metric': true},
        'max_error_rate': {'words': 'error rate', 'is_share': true},
        'max_mean_latency_ms': {'words': 'mean latency'},
        'max_p95_latency_ms': {'words': 'p95 latency'},
        'max_cost_usd': {'words': 'cost'},
        'max_cost_per_record_usd': {'words': 'cost per record'},
    }) }}
{% endmacro %}


{% macro check_gate(gate, where) %}
    {% set checks = evalmart.gate_checks() %}
    {% do evalmart.check_keys(
        gate, where, ['app_name'],
        ['metric', 'run_name', 'label', 'app_version', 'source', 'judge', 'threshold', 'k', 'by', 'min_count', 'severity']
        + checks | list,
    ) %}
    {% for name in gate if name in checks %}
        {% do evalmart.check_number(gate[name], name ~ ' in ' ~ where, *([0, 1] if checks[name].is_share else [])) %}
        {% if checks[name].needs_metric and gate.get('metric') is not string %}
            {% do evalmart.fail(where ~ ' has ' ~ name ~ ', so it needs the name of one `metric`.') %}
        {% endif %}
    {% else %}
        {% do evalmart.fail(where ~ ' checks nothing. Give it any of: ' ~ checks | join(', ') ~ '.') %}
    {% endfor %}
    {% if ('threshold' in gate) != ('min_pass_rate' in gate) and not ('threshold' in gate and 'min_pass_all_k' in gate) %}
        {% do evalmart.fail(where ~ ' needs `threshold` and `min_pass_rate` together.') %}
    {% endif %}
    {% if ('k' in gate) != ('min_pass_all_k' in gate) %}
        {% do evalmart.fail(where ~ ' needs `k` and `min_pass_all_k` together.') %}
    {% endif %}
    {% if 'k' in gate %}{% do evalmart.check_count(gate.k, 'k in ' ~ where, 1, evalmart.most_trials()) %}{% endif %}
    {% if 'min_count' in gate %}{% do evalmart.check_count(gate.min_count, 'min_count in ' ~ where, 1) %}{% endif %}
    {% if 'by' in gate and (not gate.by or evalmart.as_list(gate.by) | reject('string') | list) %}
        {% do evalmart.fail('`by` in ' ~ where ~ ' must name a segment, or list several. ' ~ evalmart.segment_advice()) %}
    {% endif %}
    {% do evalmart.check_severity(gate, where) %}
    {% if 'threshold' in gate %}{% do evalmart.check_number(gate.threshold, 'threshold in ' ~ where) %}{% endif %}
    {% if 'max_regression' in gate and gate.metric == 'error_rate' %}
        {% do evalmart.fail(where ~ ' must limit errors with max_error_rate.') %}
    {% endif %}
{% endmacro %}


{% macro gated_segment_names() %}
    {% set names = [] %}
    {% for gate in evalmart.as_list(evalmart.setting('gates')) if gate is mapping %}
        {% do names.extend(evalmart.as_list(gate.get('by')) | select('string')) %}
    {% endfor %}
    {{ return(names | unique(case_sensitive=true) | list) }}
{% endmacro %}


{# A query for one row per limit in `evalmart_gates`, and name under its `by`. #}
{% macro declared_checks() %}
    {% set checks = evalmart.gate_checks() %}
    {{ evalmart.declared_check(0, {}, none, {}) }} from (select 1 as one) as nothing where false
    {% for gate in evalmart.as_list(evalmart.setting('gates')) if execute %}
        {% set number = loop.index %}
        {% do evalmart.check_gate(gate, 'entry ' ~ number ~ ' of evalmart_gates') %}
        {% for name in gate if name in checks %}
            {% for segment in evalmart.as_list(gate.get('by')) | unique(case_sensitive=true) | list or [none] %}
                union all {{ evalmart.declared_check(number, gate, name, checks[name], segment) }}
            {% endfor %}
        {% endfor %}
    {% endfor %}
{% endmacro %}


{% macro declared_check(number, gate, name, check, segment=none) %}
    select
        {{ number }} as gate_number,
        {%- for key in ['app_name', 'run_name', 'label', 'app_version', 'source', 'judge'] %}
        {{ evalmart.literal(gate.get(key)) }} as {{ key }},
        {%- endfor %}
        {{ evalmart.literal(gate.metric if check.needs_metric else none) }} as metric_name,
        {{ evalmart.literal(name) }} as check_name,
        {{ evalmart.literal(check.words and check.words | replace(' k ', ' ' ~ gate.get('k') ~ ' ')) }} as words,
        {{ evalmart.number(gate.get(name)) }} as limit_value,
        {{ evalmart.number(gate.get('threshold')) }} as threshold,
        {{ gate.get('k', 1) | int }} as k,
        {{ evalmart.literal(segment) }} as segment_name,
        {{ gate.get('min_count', 1 if segment else 0) | int }} as min_count,
        {{ evalmart.literal(gate.get('severity', 'error')) }} as severity,
        {{ ('min_coverage' in gate) | lower }} as accepts_missing
{% endmacro %}


{# A mean of 0.7 and 0.9 must meet a limit of 0.8, whatever its last binary digit. #}
{% macro at_least(value, limit) -%}
    ({{ value }} >= {{ limit }} - 1e-12)
{%- endmacro %}
