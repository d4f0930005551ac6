"""Few-shot classification with different verbalizers: data, schemes, prompts and decisions."""
