"""Moved."""

import sys

import evalmart.warehouses.purge as moved
from evalmart.warehouses.purge import *  # noqa: F403

sys.modules[__name__] = moved
