{# The columns of evalmart__record_scores that depend on the data and the settings. #}

{# `name` as a column name that is not among `taken`, which it joins. #}
{% macro claim_column(name, taken, kind) %}
    {% set plain = modules.re.sub('[\\W_]+', '_', name | string | lower).strip('_')[:100] %}
    {% set plain = plain if plain[:1].isalpha() else (kind ~ '_' ~ plain).rstrip('_') %}
    {% set chosen = plain ~ '_' ~ local_md5(kind ~ name)[:6] if plain | upper in taken else plain %}
    {% do taken.append(chosen | upper) %}
    {{ return(evalmart.column_alias(chosen)) }}
{% endmacro %}


{# {column: {key, kind}} for the dataset columns that are carried along. #}
{% macro carried_columns(taken) %}
    {% set kinds = {} %}
    {% for entry in evalmart.as_list(evalmart.setting('tables')) if entry is mapping and entry.get('carry') %}
        {% set columns = evalmart.user_columns(entry, 'evalmart_tables') %}
        {% for name in evalmart.as_list(entry.carry) %}
            {% set kind = evalmart.find_column(columns, name, 'evalmart_tables').kind %}
            {% do kinds.update({name: kind if kinds.get(name, kind) == kind else 'varchar'}) %}
        {% endfor %}
    {% endfor %}
    {% for name in evalmart.as_list(evalmart.setting('carry')) %}{% do kinds.setdefault(name, 'varchar') %}{% endfor %}
    {% set carried = {} %}
    {% for name, kind in kinds.items() %}
        {% do carried.update({evalmart.claim_column(name, taken, 'column'): {'key': name | string, 'kind': kind}}) %}
    {% endfor %}
    {{ return(carried) }}
{% endmacro %}


{# {column: {name, is_human}}. Metrics that the settings name have a column before they have a score. #}
{% macro metric_columns(taken, most=500) %}
    {% set metrics = ref('evalmart__metrics') %}
    {% set wanted = [] %}
    {% set entries = evalmart.as_list(evalmart.setting('tables')) + evalmart.as_list(evalmart.setting('monitors')) %}
    {% for entry in entries if entry is mapping %}
        {% for name in evalmart.as_list(entry.get('metrics')) %}{% do wanted.append((name | string, false)) %}{% endfor %}
    {% endfor %}
    {% if evalmart.existing('evalmart__metrics') %}
        {# Oldest first, so that a new metric never takes an older one's column. The prefix keeps
           dbt from reading a name such as 1.0 as a number. #}
        {% for name, who in run_query(
            "select ':' || metric_name, case when source = 'human' then 'human' else 'other' end from " ~ metrics
            ~ ' where metric_name is not null group by 1, 2 order by min(first_scored_at) nulls last, 1, 2 limit ' ~ (most + 1)
        ) %}
            {% do wanted.append((name[1:], who == 'human')) %}
        {% endfor %}
    {% endif %}
    {% set wanted = wanted | unique(case_sensitive=true) | list %}
    {% if wanted | length > most %}
        {% do log(
            'evalmart: evalmart__record_scores shows the first ' ~ most ~ ' metrics. evalmart__scores has all.', info=true
        ) %}
    {% endif %}
    {% set columns = {} %}
    {% for name, is_human in wanted[:most] %}
        {% set column = evalmart.claim_column(name ~ (' (human)' if is_human else ''), taken, 'metric') %}
        {% do columns.update({column: {'name': name, 'is_human': is_human}}) %}
    {% endfor %}
    {{ return(columns) }}
{% endmacro %}


{# A query for every rating, and one other score per record and metric: the judge's, else the
   latest. Judges' scores are unique already, which spares most rows the sort. #}
{% macro one_score_per_metric() %}
    {% set columns, scores = 'record_id, metric_name, source, judge_name, score', ref('evalmart__scores') %}
    select {{ columns }} from {{ scores }} where source in ('judge', 'human')
    union all
    select {{ columns }} from {{ scores }} as reported
    where source not in ('judge', 'human') and not exists (
        select 1 from {{ scores }} as judged
        where judged.source = 'judge' and judged.record_id = reported.record_id and judged.metric_name = reported.metric_name
    )
    qualify row_number() over (partition by record_id, metric_name order by scored_at desc, judge_name, metric_version) = 1
{% endmacro %}
