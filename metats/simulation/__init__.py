"""Experiment files, the worlds that they describe, and the loop that plays them."""
