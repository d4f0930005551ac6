"""Fine-tune T5 on short sums with no rationale or markup: the baseline of Bueno et al."""
