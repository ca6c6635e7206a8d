"""Moved."""

import sys

import evalmart.warehouses.builds as moved
from evalmart.warehouses.builds import *  # noqa: F403

sys.modules[__name__] = moved
