"""The embedded warehouse: the landing folder and the published file."""

from evalmart.warehouses.duckdb.warehouse import DuckDB

__all__ = ["DuckDB"]
