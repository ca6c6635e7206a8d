"""What dbt would work out again at every start, kept in the user's cache folder.

An entry is named by a digest of all that it was made from, so none is ever out of date. A folder
that cannot be used, or a damaged entry, only costs time.
"""

import hashlib
import os
import sys
import tempfile
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path

from platformdirs import user_cache_path

_LIBRARIES = (
    "evalmart",
    "dbt-adapters",
    "dbt-common",
    "dbt-core",
    "dbt-duckdb",
    "dbt-extractor",
    "dbt-snowflake",
    "jinja2",
    "mashumaro",
)
_CHECKSUM_BYTES = 32


@dataclass(frozen=True)
class Shelf:
    """Entries of one kind. `prune` leaves the `size` that were used last."""

    name: str
    size: int

    def is_usable(self) -> bool:
        with suppress(OSError):
            return os.access(self._folder(), os.W_OK)
        return False

    def read(self, key: str) -> bytes | None:
        with suppress(OSError):
            file = self._file(key)
            stored = file.read_bytes()
            content = stored[_CHECKSUM_BYTES:]
            if stored[:_CHECKSUM_BYTES] == hashlib.sha256(content).digest():
                with suppress(OSError):
                    os.utime(file)
                return content
        return None

    def write(self, key: str, content: bytes) -> None:
        with suppress(OSError):
            file = self._file(key)
            handle, temporary = tempfile.mkstemp(dir=file.parent)
            try:
                with os.fdopen(handle, "wb") as opened:
                    opened.write(hashlib.sha256(content).digest() + content)
                Path(temporary).replace(file)
            finally:
                Path(temporary).unlink(missing_ok=True)

    def prune(self) -> None:
        with suppress(OSError):
            files = list(self._folder().iterdir())
            if len(files) > self.size:
                for file in sorted(files, key=lambda file: file.stat().st_mtime_ns)[: -self.size]:
                    file.unlink(missing_ok=True)

    def _file(self, key: str) -> Path:
        named = f"{_versions()}\n{key}".encode(errors="surrogatepass")
        return self._folder() / hashlib.sha256(named).hexdigest()

    def _folder(self) -> Path:
        try:
            root = os.environ.get("EVALMART_CACHE_DIR") or user_cache_path("evalmart")
            folder = Path(root, f"dbt-{self.name}").expanduser()
        except RuntimeError as error:  # The user has no home folder.
            raise FileNotFoundError(error) from error
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        found = folder.stat()
        # Entries are code that gets run, so nobody else may be able to plant one.
        if found.st_uid != os.getuid() or found.st_mode & 0o022:
            raise PermissionError(folder)
        return folder


@cache
def _versions() -> str:
    versions = [sys.version]
    for library in _LIBRARIES:
        with suppress(PackageNotFoundError):
            versions.append(f"{library} {version(library)}")
    return "\n".join(versions)
