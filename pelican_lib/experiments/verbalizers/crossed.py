"""``crossed_mean`` serves every experiment, from ``reporting.intervals``."""

from pelican_lib.reporting.intervals import crossed_mean

__all__ = ["crossed_mean"]
