"""Train a model on Calcutec, and test in-context learning and chain of thought."""
