"""Where tasks meet models: five experiments, each a package.

Whatever ``pelican run`` can run is an ``Experiment``, which ``catalogue`` finds as the name
``EXPERIMENT`` in a module called ``experiment``, or in any module of a package called ``probes``.
"""
