{{ evalmart.track_settings('incremental', incremental_strategy='append') }}
{{ evalmart.check_settings() }}

with unloaded as (
    {{ evalmart.unloaded_batches(this if is_incremental() else none) }}
),

-- Starting from the clock keeps load ids rising after a full refresh of this model alone.
this_load as (
    select greatest({{ evalmart.last_load() }} + 1, {{ evalmart.clock_id() }}) as load_id
),

-- Compaction moves a batch to another file, which does not make it new.
known as (
    {% if is_incremental() %}
        select distinct
            batch_id,
            load_id
        from {{ this }}
    {% else %}
        select
            cast(null as varchar) as batch_id,
            cast(null as bigint) as load_id
    {% endif %}
)

select
    unloaded.file_name,
    unloaded.batch_id,
    unloaded.event_type,
    coalesce(known.load_id, this_load.load_id) as load_id
from unloaded
cross join this_load
left join known on unloaded.batch_id = known.batch_id
