"""Tokens, a loss mask and an evaluation callback in; a checkpoint out."""
