{{ evalmart.track_settings('evalmart_log') }}

-- Only the first row: the hooks keep it from then on.
{{ evalmart.first_marks() }}
