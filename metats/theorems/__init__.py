"""What is claimed: the paper's results as printed, and ours."""
