"""Decide one relation, symbolic or numeric. Nothing here knows of bandits."""
