"""Moved."""

import sys

import evalmart.feedback.ratings as moved
from evalmart.feedback.ratings import *  # noqa: F403

sys.modules[__name__] = moved
