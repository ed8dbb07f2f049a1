"""Bounds as SymPy expressions, in the paper's symbols and units."""
