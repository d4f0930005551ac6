"""Calcutec: a language of Horn-clause proofs with pronouns, and classification tasks in it."""
