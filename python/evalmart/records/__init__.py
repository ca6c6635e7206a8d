"""Calls and records, as they are made and as they are read back."""
