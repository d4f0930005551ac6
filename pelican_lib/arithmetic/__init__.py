"""Sums and products modulo a number, written in one step or in several."""
