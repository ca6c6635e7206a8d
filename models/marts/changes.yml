models:
  - name: int_evalmart__group_states
    description: >
      One row per run, and per application, day and kind of traffic, with a digest of all that its
      rows in the marts depend on and the change that last altered it.

  - name: int_evalmart__table_ratings
    description: >
      One row per rating in the tables of `evalmart_feedback`, as a score.
