models:
  - name: evalmart__preferences
    description: >-
      One row per run, pairwise metric and judge: how the run's answers did against the baseline's.
    data_tests:
      - evalmart.unique_key:
          name: evalmart__preferences_key
          arguments:
            columns: [run_id, metric_name, source, judge_name, metric_version]
    columns:
      - name: app_name
        description: '{{ doc("evalmart_app_name") }}'
      - name: run_id
        description: '{{ doc("evalmart_run_id") }}'
      - name: run_name
        description: '{{ doc("evalmart_run_name") }}'
      - name: app_version
        description: '{{ doc("evalmart_app_version") }}'
      - name: baseline_run_id
        description: '{{ doc("evalmart_baseline_run_id") }}'
      - name: baseline_run_name
        description: '{{ doc("evalmart_baseline_run_name") }}'
      - name: metric_name
        description: '{{ doc("evalmart_metric_name") }}'
      - name: source
        description: '{{ doc("evalmart_source") }}'
      - name: judge_name
        description: '{{ doc("evalmart_judge_name") }}'
      - name: metric_version
        description: '{{ doc("evalmart_metric_version") }}'
      - name: win_count
        description: Records whose answer was preferred in both orders.
      - name: tie_count
        description: Ties, identical answers, and records on which the two orders disagree.
      - name: loss_count
        description: Records where the baseline's answer was preferred in both orders.
      - name: order_dependent_count
        description: The ties on which the two orders disagree.
      - name: win_rate
        description: The mean over inputs, with a tie as half a win.
      - name: ci_low
        description: '{{ doc("evalmart_ci_low") }}'
      - name: ci_high
        description: '{{ doc("evalmart_ci_high") }}'
      - name: verdict
        description: "`better` or `worse` if the interval leaves out 0.5, else `inconclusive`."
      - name: failed_count
        description: '{{ doc("evalmart_failed_count") }}'
