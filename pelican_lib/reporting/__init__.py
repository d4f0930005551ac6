"""Intervals, verdict rules, and the style of tables and figures."""
