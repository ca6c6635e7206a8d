version: 2

models:
  - name: evalmart__corrected_means
    description: >-
      One row per run, metric and scorer with ratings by people: the mean that people would have given the
      whole run, by prediction-powered inference. It holds only if the rated inputs are a random sample.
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
      - name: input_count
        description: Inputs that the judge scored.
      - name: rated_count
        description: Those that people rated too.
      - name: judge_mean
        description: The judge's mean over all of them.
      - name: corrected_mean
        description: The mean corrected for the judge's bias. NULL with fewer than three rated inputs.
      - name: ci_low
        description: The lower end of its 95% interval.
      - name: ci_high
        description: The upper end of its 95% interval.
      - name: human_mean
        description: The mean of the ratings alone.
      - name: human_ci_low
        description: The lower end of the 95% interval of the ratings alone.
      - name: human_ci_high
        description: The upper end of that interval.
      - name: is_sampled
        description: Whether the ratings used are marked as a random sample. If a run has such ratings of a metric, its others are left out.
