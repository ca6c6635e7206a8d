name: evalmart
version: 0.2.0
config-version: 2
require-dbt-version: ">=1.11.0"
profile: evalmart

test-paths: [tests/dbt]

flags:
  send_anonymous_usage_stats: false

on-run-start:
  - "{{ evalmart.start_build() }}"

on-run-end:
  - "{{ evalmart.finish_build(results) }}"

models:
  evalmart:
    +enabled: &is_supported "{{ (target.type in ('duckdb', 'snowflake')) | as_bool }}"
    +materialized: table
    +on_schema_change: append_new_columns
    +post-hook: "{{ evalmart.protect_model() }}"
    +tags: evalmart
    staging: {+tags: evalmart_staging}
    records: {+tags: evalmart_records}
    scoring: {+tags: evalmart_scoring}
    marts: {+tags: evalmart_marts}

seeds:
  evalmart:
    +enabled: *is_supported
    +tags: [evalmart, evalmart_staging]

data_tests:
  evalmart:
    +enabled: *is_supported
