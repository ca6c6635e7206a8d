"""People's ratings of records, given one at a time or in a file."""
