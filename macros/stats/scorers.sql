{# Scores may be pooled or compared only if they agree in all of these columns. #}
{% macro scorer_columns(alias=none) -%}
    {%- for column in ['metric_name', 'source', 'judge_name', 'metric_version'] -%}
        {{ alias ~ "." if alias else "" }}{{ column }}{{ "" if loop.last else ", " }}
    {%- endfor -%}
{%- endmacro %}


{% macro same_scorer(one, other) -%}
    {{ one }}.metric_name = {{ other }}.metric_name
    and {{ one }}.source = {{ other }}.source
    and {{ one }}.judge_name is not distinct from {{ other }}.judge_name
    and {{ one }}.metric_version is not distinct from {{ other }}.metric_version
{%- endmacro %}


{# Who scored, in words. #}
{% macro scorer_label(alias) -%}
    {{ alias }}.source || coalesce(' ' || {{ alias }}.judge_name, '') || coalesce(', version ' || {{ alias }}.metric_version, '')
{%- endmacro %}


{# Aggregate: the metric's direction. Ratings can disagree on it, which must not split their group. #}
{% macro direction(flag='higher_is_better') -%}
    count(case when not {{ flag }} then 1 end) = 0
{%- endmacro %}


{# Trials share an input id. A record without one stands alone. #}
{% macro input_key() -%}
    coalesce(input_id, record_id)
{%- endmacro %}


{# A query for the rows of `relation`, which names an application and a scorer, with what kind of metric each is. #}
{% macro with_scorer_traits(relation) %}
    select
        described.*,
        traits.threshold,
        coalesce(traits.is_label, false) as is_label,
        coalesce(traits.is_pairwise, false) as is_pairwise,
        -- A session has one score, and an input has a preference only if the baseline has the input too.
        not coalesce(traits.is_pairwise or traits.is_per_session, false) as is_per_record
    from {{ relation }} as described
    left join (
        select
            app_name, metric_name, source, metric_version,
            max(threshold) as threshold,
            -- Scorers and people declare nothing, so their scores have to tell.
            count(mean_score) = 0 and sum(scored_count) + count(case when kind = 'label' then 1 end) > 0 as is_label,
            count(case when kind = 'pairwise' then 1 end) > 0 as is_pairwise,
            count(case when level = 'session' then 1 end) > 0 as is_per_session
        from {{ ref('evalmart__metrics') }}
        group by app_name, metric_name, source, metric_version
    ) as traits
        on described.app_name = traits.app_name and described.metric_name = traits.metric_name
        and described.source = traits.source and described.metric_version is not distinct from traits.metric_version
{% endmacro %}


{# For QUALIFY: false for the judges of a jury, whose own row in the `partition` speaks for them. #}
{% macro is_no_juror(partition, alias) -%}
    {%- set is_jury = alias ~ ".judge_name = 'jury' and " ~ alias ~ ".source != 'human'" -%}
    ({{ is_jury }} or count(case when {{ is_jury }} then 1 end) over (partition by {{ partition }}, {{ alias }}.source) = 0)
{%- endmacro %}
