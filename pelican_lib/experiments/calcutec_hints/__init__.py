"""Start a Calcutec model's chain of thought for it, to find the step that it can't take."""
