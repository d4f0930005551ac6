"""The Pelican Soup framework and its bound on in-context loss, in worlds small enough to compute.

``logic``, ``language`` and ``reasoning`` are instances of the assumptions. ``world`` is the latent
variable model that they lead to, ``reader`` predicts in it, and ``identity`` splits the reader's
loss into the terms of the bound.
"""
