"""Search for a counterexample to a bound."""
