"""Moved to `evalmart.warehouses.macros`."""

from typing import Any

from evalmart.warehouses import macros


class Macros(macros.Macros):
    def __init__(self, *args: Any) -> None:
        super().__init__("snowflake", *args)
