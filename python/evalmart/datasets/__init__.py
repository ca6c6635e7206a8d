"""Datasets: their files, columns and rows, and the inputs that runs make of them."""
