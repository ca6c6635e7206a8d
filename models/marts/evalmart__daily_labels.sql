with labels as (
    select
        given.*,
        records.day,
        records.app_version,
        records.is_live
    from ({{ evalmart.given_labels() }}) as given
    inner join ({{ evalmart.dated_records() }}) as records on given.record_id = records.record_id
)

{{ evalmart.label_shares('labels', 'day, app_name, app_version, is_live') }}
