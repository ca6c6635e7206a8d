"""Moved."""

import sys

import evalmart.datasets.files as moved
from evalmart.datasets.files import *  # noqa: F403

sys.modules[__name__] = moved
