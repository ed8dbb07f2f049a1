"""Chains from a true quantity to a bound, and the tested facts from which they are made."""
