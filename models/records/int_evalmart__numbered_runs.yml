models:
  - name: int_evalmart__numbered_runs
    description: One row per run, with the totals of its records and its place among the application's runs.
