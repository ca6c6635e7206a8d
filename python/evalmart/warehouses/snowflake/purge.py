"""What is left of purged rows on this machine, once the `purge` macro has deleted them."""

from pathlib import Path

from evalmart.landing.batches import sweep


def erase_remains(landing: Path) -> None:
    """A writer that was killed leaves a half-written file, which is never shipped."""
    sweep(landing)
