"""Moved."""

import sys

import evalmart.warehouses.duckdb.run_events as moved
from evalmart.warehouses.duckdb.run_events import *  # noqa: F403

sys.modules[__name__] = moved
