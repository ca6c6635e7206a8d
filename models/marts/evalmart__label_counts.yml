models:
  - name: evalmart__label_counts
    description: >-
      One row per run, metric, scorer and label that it gave.
    data_tests:
      - evalmart.unique_key:
          name: evalmart__label_counts_key
          arguments:
            columns: [run_id, metric_name, source, judge_name, metric_version, label]
    columns:
      - name: app_name
        description: '{{ doc("evalmart_app_name") }}'
      - name: run_id
        description: '{{ doc("evalmart_run_id") }}'
      - name: run_name
        description: '{{ doc("evalmart_run_name") }}'
      - name: app_version
        description: '{{ doc("evalmart_app_version") }}'
      - name: metric_name
        description: '{{ doc("evalmart_metric_name") }}'
      - name: source
        description: '{{ doc("evalmart_source") }}'
      - name: judge_name
        description: The judge or scorer. NULL for a rule, and for people, whose most common label of a record counts.
      - name: metric_version
        description: '{{ doc("evalmart_metric_version") }}'
      - name: label
        description: The label.
      - name: record_count
        description: Records that have it.
      - name: share
        description: Their share of `labelled_count`.
      - name: labelled_count
        description: Records that have any label. It repeats on each row of the scorer.
      - name: failed_count
        description: Records that should have a label and have none, such as after a reply outside the list. It repeats too.
