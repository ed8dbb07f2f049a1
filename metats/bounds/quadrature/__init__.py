"""Gaussian means over the arms of one problem."""
