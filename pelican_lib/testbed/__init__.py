"""The front door: open a model, run an experiment with your own parts, and compare the runs."""
