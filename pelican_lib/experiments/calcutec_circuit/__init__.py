"""Patch a Calcutec model's heads, to see whether the same ones carry labels and pronouns."""
