"""Moved."""

import sys

import evalmart.records.calls as moved
from evalmart.records.calls import *  # noqa: F403

sys.modules[__name__] = moved
