models:
  - name: evalmart__segment_metrics
    description: >-
      One row per run, metric, scorer and segment, in the columns of `evalmart__run_metrics`. People's ratings are
      pooled. Empty unless `evalmart_segments` or a gate's `by` names a segment.
    data_tests:
      - evalmart.unique_key:
          name: evalmart__segment_metrics_key
          arguments:
            columns: [app_name, run_id, metric_name, source, judge_name, metric_version, segment_name, segment_value]
    columns:
      - name: app_name
        description: '{{ doc("evalmart_app_name") }}'
      - name: run_id
        description: The run. NULL for the application's live traffic, of all days and versions.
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
        description: The share of the segment's records that have a score.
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
      - name: segment_name
        description: '{{ doc("evalmart_segment_name") }}'
      - name: segment_value
        description: '{{ doc("evalmart_segment_value") }}'
      - name: record_count
        description: The segment's records, scored or not.
