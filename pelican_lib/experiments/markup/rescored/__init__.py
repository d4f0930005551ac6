"""Score and verify the completions that Bueno et al. published."""
