"""Read run events straight from their batches, which works while dbt holds the database."""

import os
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from evalmart.errors import WarehouseError
from evalmart.events import FORMAT_VERSION, Event

_FileVersion = tuple[str, int]
_JSON = ("record", "record_attributes", "resource_attributes")
_TIMES = ("start_timestamp", "timestamp")

# Status is polled, and a batch only changes by being replaced.
_last_read: dict[_FileVersion, list[Event]] = {}


def read_folder(folder: Path) -> list[Event]:
    global _last_read
    while folder.is_dir():
        try:
            with os.scandir(folder) as entries:
                files = [(e.path, e.inode()) for e in entries if e.name.endswith(".parquet")]
            batches = {file: _last_read.get(file) or _read(file[0]) for file in files}
        except FileNotFoundError:
            continue  # Compaction has moved its events to a file that the next listing shows.
        _last_read = batches
        return [event for events in batches.values() for event in events]
    return []


def _read(path: str) -> list[Event]:
    content = Path(path).read_bytes()
    try:
        table = pq.ParquetFile(pa.BufferReader(content)).read(use_threads=False)
        version = max(table["format_version"].to_pylist(), default=0)
        if version > FORMAT_VERSION:
            raise WarehouseError(
                f"{path} has event format {version}, and this evalmart reads up to "
                f"{FORMAT_VERSION}. Upgrade evalmart."
            )
        types = dict.fromkeys(_JSON, pa.binary()) | dict.fromkeys(_TIMES, pa.int64())
        columns = [table[name].cast(types.get(name, table[name].type)) for name in Event._fields]
    except (pa.ArrowException, OSError, KeyError):
        return []  # Damaged. The next build sets it aside and says so.
    return [Event(*row) for row in zip(*(column.to_pylist() for column in columns), strict=True)]
