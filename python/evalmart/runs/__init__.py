"""Applications and their runs: the one way to call an app on a dataset and score it."""
