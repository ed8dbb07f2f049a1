"""How a proof is recorded and judged. Nothing here names a lemma."""
