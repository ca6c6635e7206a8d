"""Moved."""

from evalmart.datasets.rows import Row, as_text, rows_of
from evalmart.runs.config import examples_of

__all__ = ["Row", "as_text", "examples_of", "rows_of"]
