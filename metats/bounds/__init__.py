"""Evaluate, test and attack any bound."""
