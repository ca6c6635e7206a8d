"""Read a request, a reply, a stream or a framework's state as messages.

A provider's file has some of three functions. Each takes a value's fields, and gives None for a
value that is not that provider's.

- `part` reads a block of a message's content.
- `unwrap` gives what a request, a reply or a message holds, as entries to be read in their turn.
  No entries means a wrapper with nothing to read in it.
- `pieces` reads a chunk of a stream.
"""

from evalmart_udfs.conventions.providers.reading import (
    PLAIN,
    RECOGNISED,
    WRAPPER,
    Reading,
    messages_in,
    parts_in,
    read,
)
from evalmart_udfs.conventions.providers.streams import StreamReader

__all__ = [
    "PLAIN",
    "RECOGNISED",
    "WRAPPER",
    "Reading",
    "StreamReader",
    "messages_in",
    "parts_in",
    "read",
]
