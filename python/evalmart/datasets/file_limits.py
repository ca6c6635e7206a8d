"""How large a dataset file may be."""

from evalmart.errors import InputError

# On disk, and also unpacked.
MAX_BYTES = 512 * 2**20
MAX_ROWS = 1_000_000
MAX_CELLS = 20_000_000
# The csv module builds a whole row before its cells can be counted.
MAX_SEPARATORS_IN_A_ROW = 1_000_000


def check_size(size: int) -> None:
    if size > MAX_BYTES:
        raise InputError(f"it holds more than the limit of {MAX_BYTES // 2**20} MB. Split it.")


def check_shape(rows: int = 0, cells: int = 0) -> None:
    if rows > MAX_ROWS or cells > MAX_CELLS:
        raise InputError(
            f"it holds more than the limit of {MAX_ROWS:,} rows or {MAX_CELLS:,} cells. Split it."
        )


def check_separators(count: int, line: int) -> None:
    if count > MAX_SEPARATORS_IN_A_ROW:
        raise InputError(
            f"the row on line {line} holds more than the limit of "
            f"{MAX_SEPARATORS_IN_A_ROW:,} separators."
        )
