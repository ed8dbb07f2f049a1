"""The true quantities of which the proofs speak, each beside its measurement."""
