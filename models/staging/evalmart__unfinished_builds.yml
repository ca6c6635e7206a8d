version: 2

models:
  - name: evalmart__unfinished_builds
    description: >-
      One row per build that did not bring every table up to date. While a row has no `resolved_at`,
      the other tables are those of an earlier build on DuckDB, and may be partly updated on Snowflake.
    data_tests:
      - evalmart.unique_key:
          name: evalmart__unfinished_builds_key
          arguments:
            columns: [build_id, app_name]
    columns:
      - name: build_id
        description: dbt's invocation id.
      - name: app_name
        description: >-
          NULL, since a build covers every application. On Snowflake, each application that has
          readers also gets a copy of the row, without the cause.
      - name: target_name
        description: The dbt target.
      - name: status
        description: >-
          `failed`; `interrupted` if it was stopped or killed, which the next build notes; `partial`
          if its selection or `--empty` left tables behind; or `running`.
      - name: cause
        description: The first error, or what else happened.
      - name: waiting_models
        description: The models that must still run, separated by spaces. A later row takes the list over.
      - name: started_at
        description: When the build began.
      - name: resolved_at
        description: When a later build brought every table up to date. NULL until then.
