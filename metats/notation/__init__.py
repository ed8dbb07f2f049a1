"""Symbols, sums and means, and how they print."""
