{# A query for what people said of each record and metric. Several raters are averaged. #}
{% macro mean_ratings(ratings=none) %}
    select record_id, metric_name, avg(score) as human_score, count(*) as rating_count
    from {{ ratings or ref('evalmart__scores') }}
    where source = 'human' and score is not null
    group by record_id, metric_name
{% endmacro %}


{# A query for score events. People type names, so Helpful and helpful are one metric, and Ana and ana one rater. #}
{% macro as_first_spelt(events) %}
    select * from {{ events }}
    where source != 'human'
    union all
    select
        * replace (
            first_value(metric_name) over (partition by app_name, lower(metric_name) order by scored_at, event_id) as metric_name,
            first_value(judge_name) over (partition by app_name, lower(judge_name) order by scored_at, event_id) as judge_name
        )
    from {{ events }}
    where source = 'human'
{% endmacro %}


{# Aggregate: Pearson's r; NULL, on both warehouses, if either side is constant. #}
{% macro correlation(one, other) -%}
    case when min({{ one }}) < max({{ one }}) and min({{ other }}) < max({{ other }}) then corr({{ one }}, {{ other }}) end
{%- endmacro %}


{# Tied values share the mean of their ranks. #}
{% macro mean_rank(value, partition) -%}
    rank() over (partition by {{ partition }} order by {{ value }})
    + cast(count(*) over (partition by {{ partition }}, {{ value }}) - 1 as double) / 2
{%- endmacro %}


{# Ratings run from 0 to 1. `least` and `greatest` would not do: only DuckDB's skip a NULL. #}
{% macro within_scale(value) -%}
    case when {{ value }} < 0 then 0 when {{ value }} > 1 then 1 else {{ value }} end
{%- endmacro %}


{# The words that stand for the ends of any scale, in lower case and with `_` for a space or a hyphen. #}
{% macro rating_words() %}
    {% set words = {} %}
    {% for good, bad in [
        ('true', 'false'), ('yes', 'no'), ('up', 'down'), ('thumbs_up', 'thumbs_down'), ('thumb_up', 'thumb_down'),
        ('thumbsup', 'thumbsdown'), ('👍', '👎'), ('like', 'dislike'), ('positive', 'negative'), ('pass', 'fail'),
    ] %}
        {% do words.update({good: true, bad: false}) %}
    {% endfor %}
    {{ return(words) }}
{% endmacro %}


{# `ratings` is a query for is_placed, unit_score and rating. #}
{% macro report_unused_ratings(ratings, table_name, scale) %}
    {% set is_unread = 'is_placed and rating is not null and not coalesce(unit_score between 0 and 1, false)' %}
    {% set lost, unread, example = run_query(
        'select count(case when not is_placed then 1 end), count(case when ' ~ is_unread ~ ' then 1 end), '
        ~ "min(case when " ~ is_unread ~ " then ':' || left(rating, 40) end) from (" ~ ratings ~ ') as ratings'
    )[0] %}
    {% set start = 'evalmart: ratings in ' ~ table_name ~ ' that ' %}
    {% do log(start ~ 'match no record or name no metric: ' ~ lost ~ '.', info=true) if lost %}
    {% do log(
        start ~ 'could not be read: ' ~ unread ~ ', such as ' ~ tojson(example[1:]) ~ '. A rating is a number from '
        ~ scale | join(' to ') ~ ', up or down, yes or no, or true or false.', info=true,
    ) if unread %}
{% endmacro %}
