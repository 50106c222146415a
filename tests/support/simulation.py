"""Helpers for the simulations that check the statistics."""

import numpy as np


def coverage(estimates, truth):
    return np.mean([estimate.low <= truth <= estimate.high for estimate in estimates])


def wins_and_losses(random, gap, shape):
    """Differences between two runs' marks, where the runs disagree on 30% of the questions."""
    return random.choice([1.0, -1.0, 0.0], p=[0.15 + gap / 2, 0.15 - gap / 2, 0.7], size=shape)


def report(**figures):
    """Print what docs/methods.md quotes; `pytest -s` shows it."""
    print(" " + ", ".join(f"{name} {value:.4g}" for name, value in figures.items()))
