{# What a purge takes from saved datasets. #}

{% macro dataset_events() %}
    ({{ evalmart.flatten(
        '(select * from (' ~ evalmart.all_events() ~ ") as events where event_type = 'dataset')",
        ['event_id', 'app_name', 'timestamp'],
        {'record_attributes': evalmart.own_keys(['dataset_name', 'input_id', 'source_record_id'])},
    ) }})
{% endmacro %}


{# A query for the events of each row that was made from one of `records`, in every version, and of each
   dataset that meets `takes_whole` and whose last change `is_old`. #}
{% macro purged_dataset_events(records, takes_whole, is_old) %}
    select event_id from {{ evalmart.dataset_events() }} as changes
    qualify ({{ takes_whole }} and max(timestamp) over (partition by app_name, dataset_name) {{ is_old }})
    union
    select changes.event_id
    from {{ evalmart.dataset_events() }} as changes
    inner join {{ evalmart.dataset_events() }} as copies
        on changes.app_name = copies.app_name and changes.dataset_name = copies.dataset_name
        and changes.input_id = copies.input_id
    where copies.source_record_id in (select id from {{ records }})
{% endmacro %}


{% macro purged_dataset_row_count(purged_events) %}
    select count(*) from (
        select distinct app_name, dataset_name, input_id from {{ evalmart.dataset_events() }} as changes
        where input_id is not null and event_id in (select id from {{ purged_events }})
    ) as purged_rows
{% endmacro %}
