models:
  - name: evalmart__label_confusion
    description: >-
      One row per application, metric, scorer, its label and people's label: the cells of the confusion matrix
      that are not empty. `evalmart__judge_agreement` has its kappa.
    data_tests:
      - evalmart.unique_key:
          name: evalmart__label_confusion_key
          arguments:
            columns: [app_name, metric_name, source, judge_name, metric_version, label, human_label]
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
      - name: label
        description: The judge's, rule's or scorer's label.
      - name: human_label
        description: The label that most people gave. A record on which they are tied is left out.
      - name: record_count
        description: Records with both.
