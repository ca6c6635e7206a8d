{% set grain = 'app_name, ' ~ evalmart.scorer_columns() ~ ', label, human_label' %}

select
    {{ grain }},
    count(*) as record_count
from ({{ evalmart.labels_beside_peoples() }}) as pairs
group by {{ grain }}
