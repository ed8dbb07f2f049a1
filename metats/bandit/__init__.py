"""Distributions, models and agents: all that is needed to act online."""
