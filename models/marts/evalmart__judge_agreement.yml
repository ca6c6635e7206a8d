version: 2

models:
  - name: evalmart__judge_agreement
    description: >-
      One row per application, metric and scorer whose records people have rated too. A record's ratings are
      averaged. High means 0.5 or more. For scores outside 0 to 1, only the means and correlations are given.
    columns:
      - name: app_name
        description: '{{ doc("evalmart_app_name") }}'
      - name: metric_name
        description: '{{ doc("evalmart_metric_name") }}'
      - name: source
        description: '{{ doc("evalmart_source") }}'
      - name: judge_name
        description: '{{ doc("evalmart_judge_name") }}'
      - name: metric_version
        description: '{{ doc("evalmart_metric_version") }}'
      - name: pair_count
        description: Records with both a score and a rating.
      - name: rating_count
        description: Their ratings.
      - name: correlation
        description: Pearson's r. NULL if either side never varies.
      - name: rank_correlation
        description: Spearman's rho. NULL if either side never varies.
      - name: mean_judge_score
        description: The judge's mean on these records.
      - name: mean_human_score
        description: People's mean on these records.
      - name: agreement
        description: The share of records that both call high or both call low, or give the same label.
      - name: kappa
        description: "Cohen's kappa of high and low, or of the labels: 0 is chance and 1 is perfect. NULL if both always give the same one."
      - name: bias
        description: The judge's mean less people's.
      - name: mean_absolute_error
        description: The mean distance between score and rating.
      - name: both_high_count
        description: Records that both call high.
      - name: both_low_count
        description: Records that both call low.
      - name: only_judge_high_count
        description: Records that the judge calls high and people low.
      - name: only_human_high_count
        description: Records that people call high and the judge low.
      - name: kappa_ci_low
        description: The lower end of kappa's 95% interval.
      - name: kappa_ci_high
        description: The upper end of that interval.
      - name: cost_per_score_usd
        description: What one of this scorer's scores has cost, on average. A jury's is that of its judges. NULL if a call has no price, or a scorer reports none.
      - name: cost_usd
        description: That times its scores in the application, rated or not. A reply that several records share counts for each.
      - name: is_label
        description: Whether the metric gives labels. Only the counts, `agreement`, kappa and cost are then given.
