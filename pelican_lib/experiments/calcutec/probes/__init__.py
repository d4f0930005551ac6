"""Measurements of a corpus or of a trained model. Each module is an experiment of its own.

The ledger imports them all, so each loads torch only inside the functions that run a model.
"""
