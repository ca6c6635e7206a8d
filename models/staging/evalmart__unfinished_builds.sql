{{ config(materialized='evalmart_log') }}

-- Only the shape: the hooks write the rows, since no model runs after a failure.
{{ evalmart.no_unfinished_builds() }}
