"""Decode with constraints on form, or with the verifier, beside the unaided score."""
