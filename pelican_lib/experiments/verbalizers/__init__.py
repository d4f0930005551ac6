"""Pronouns, foo/bar or task words as verbalizers: Table 4, its controls, and your own data."""
