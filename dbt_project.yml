name: evalmart
version: 0.1.0
config-version: 2
require-dbt-version: ">=1.11.0"
profile: evalmart

test-paths: [tests/dbt]

flags:
  send_anonymous_usage_stats: false

on-run-start:
  - "{{ evalmart.require_setup() }}{{ evalmart.finish_purge() }}"

on-run-end:
  - "{{ evalmart.finish_build(results) }}"

models:
  evalmart:
    +materialized: table
    +on_schema_change: append_new_columns
    +post-hook: "{{ evalmart.protect_model() }}"
