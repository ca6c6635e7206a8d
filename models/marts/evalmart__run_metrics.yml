version: 2

models:
  - name: evalmart__run_metrics
    description: >-
      One row per run, metric and scorer. The trials of an input are averaged first, so each input counts
      once. A metric that several people have rated also has a pooled row, with no `judge_name`.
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
        description: '{{ doc("evalmart_judge_name") }}'
      - name: metric_version
        description: '{{ doc("evalmart_metric_version") }}'
      - name: higher_is_better
        description: '{{ doc("evalmart_higher_is_better") }}'
      - name: mean_score
        description: The mean over inputs. Missing scores are left out, so read it with `failed_count`.
      - name: ci_low
        description: '{{ doc("evalmart_ci_low") }}'
      - name: ci_high
        description: '{{ doc("evalmart_ci_high") }}'
      - name: scored_count
        description: '{{ doc("evalmart_scored_count") }}'
      - name: unscored_count
        description: '{{ doc("evalmart_unscored_count") }}'
      - name: scored_input_count
        description: Inputs with a score, which is the sample size of the interval.
      - name: coverage
        description: The share of the run's records that have a score. Those that it never reached count against it.
      - name: last_scored_at
        description: '{{ doc("evalmart_last_scored_at") }}'
      - name: failed_count
        description: '{{ doc("evalmart_failed_count") }}'
      - name: pending_count
        description: '{{ doc("evalmart_pending_count") }}'
      - name: inapplicable_count
        description: '{{ doc("evalmart_inapplicable_count") }}'
      - name: is_unit_scale
        description: Whether the scale is 0 to 1. A Python scorer's is while all of its scores in the application's runs lie there.
      - name: is_label
        description: Whether the metric gives labels. It then has counts and no mean.
      - name: is_pairwise
        description: Whether the mean is a win rate against the baseline.
      - name: is_per_record
        description: False for session and pairwise metrics, where a record without a score is no failure.
      - name: threshold
        description: The metric's own `threshold` for a pass, if it sets one.
