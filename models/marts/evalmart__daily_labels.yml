models:
  - name: evalmart__daily_labels
    description: >-
      One row per day, application, version, `is_live`, metric, scorer and label that it gave.
    data_tests:
      - evalmart.unique_key:
          name: evalmart__daily_labels_key
          arguments:
            columns: [day, app_name, app_version, is_live, metric_name, source, judge_name, metric_version, label]
    columns:
      - name: day
        description: The UTC day on which the records began.
      - name: app_name
        description: '{{ doc("evalmart_app_name") }}'
      - name: app_version
        description: '{{ doc("evalmart_app_version") }}'
      - name: is_live
        description: True for live traffic, false for the records of runs.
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
