"""Check the steps of a proof, record the findings, and derive verdicts from them."""
