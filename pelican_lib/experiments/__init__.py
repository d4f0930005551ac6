"""Where tasks and models meet: a package for each experiment.

A package has ``settings.Settings``, ``stages.run(settings, out)`` and ``figures``, and gives its
rows of the ledger from ``claims.claims()``. Its name with hyphens is the experiment's name.
"""
