"""Files, errors, spelling, prose, array types and estimates."""
