"""The playgrounds: the trained models in a browser. Nothing here knows of Sphinx."""
