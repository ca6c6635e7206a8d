{% macro fail(message) %}
    {% do exceptions.raise_compiler_error('evalmart: ' ~ message) %}
{% endmacro %}


{# `entry` must be a mapping that has every `required` key, and no key beyond the `optional` ones. #}
{% macro check_keys(entry, where, required, optional=[]) %}
    {% if entry is not mapping %}
        {% do evalmart.fail(where ~ ' must hold `key: value` settings, not ' ~ entry ~ '.') %}
    {% endif %}
    {% for key in entry if key not in required + optional %}
        {% do evalmart.fail(
            "Unknown key '" ~ key ~ "' in " ~ where ~ '. The choices are: '
            ~ (required + optional) | join(', ') ~ '.'
        ) %}
    {% endfor %}
    {% for key in required if entry.get(key) is none %}
        {% do evalmart.fail(where ~ " needs the key '" ~ key ~ "'.") %}
    {% endfor %}
{% endmacro %}


{# Text that spells a number counts, since YAML reads 1e-3 as text and env_var gives nothing else. #}
{% macro check_number(value, name, least=none, most=none) %}
    {% set number = none if value is boolean else value | float(none) %}
    {% if number is none or not (-1e100 if least is none else least) <= number <= (1e100 if most is none else most) %}
        {% set range = '' if least is none else ', at least ' ~ least if most is none else ' from ' ~ least ~ ' to ' ~ most %}
        {% do evalmart.fail(name ~ ' must be a number' ~ range ~ ", not '" ~ value ~ "'.") %}
    {% endif %}
{% endmacro %}


{% macro as_list(value) %}
    {% if value is none or value is undefined %}{{ return([]) }}{% endif %}
    {{ return(value if value is sequence and value is not string and value is not mapping else [value]) }}
{% endmacro %}


{# Run by the first model rather than at parse time, so a typo never stops the user's own models. #}
{% macro check_settings() %}
    {% if not execute %}{{ return('') }}{% endif %}
    {% do evalmart.check_var_names() %}
    {% for name, least in [
        ('judge_concurrency', 1), ('max_judge_calls', 0), ('max_judge_usd_per_day', 0),
        ('max_judge_attempts', 1), ('judge_batch_size', 1), ('usd_per_credit', 0), ('session_idle_minutes', 0),
    ] if evalmart.setting(name) is not none %}
        {% do evalmart.check_number(evalmart.setting(name), 'evalmart_' ~ name, least) %}
    {% endfor %}
    {% if evalmart.setting('retention_days') is not none and not evalmart.retention_days() %}
        {% do evalmart.fail(
            "evalmart_retention_days must be a whole number of days from 1 to 99999, not '"
            ~ evalmart.setting('retention_days') ~ "'. Leave it out to keep all text."
        ) %}
    {% endif %}
    {# Anything but false would leave the switch on, and spend money. #}
    {% for name in ['judging', 'tracing', 'semantic_layer'] if evalmart.setting(name) | string | lower not in ('true', 'false') %}
        {% do evalmart.fail('evalmart_' ~ name ~ " must be true or false, not '" ~ evalmart.setting(name) ~ "'.") %}
    {% endfor %}
    {% for name in ['monitors', 'native_apps', 'retention_days'] if evalmart.setting(name) and not evalmart.is_tracing() %}
        {% do evalmart.fail('evalmart_' ~ name ~ ' reads traces, so evalmart_tracing cannot be false.') %}
    {% endfor %}
    {{ return('') }}
{% endmacro %}


{% macro check_var_names() %}
    {% set declared = adapter.config.vars.to_dict() %}
    {% set known = evalmart.setting_defaults() %}
    {% set ours = declared.evalmart if declared.get('evalmart') is mapping else {} %}
    {% for name in declared | list + ours | list + adapter.config.cli_vars | list
        if name not in known and name != 'evalmart' and (name in ours or (name | string | lower).startswith('evalmart')) %}
        {% do evalmart.fail("Unknown var '" ~ name ~ "'. The choices are: " ~ known | join(', ') ~ '.') %}
    {% endfor %}
    {% if project_name != 'evalmart' and declared.get(project_name) is mapping %}
        {% for name in declared[project_name] if name in known %}
            {% do evalmart.fail(
                "dbt hides the var '" ~ name ~ "' from packages, since it is under `" ~ project_name
                ~ ':`. Put it directly under `vars:`.'
            ) %}
        {% endfor %}
    {% endif %}
{% endmacro %}
