import numpy as np
import pytest


@pytest.fixture
def random():
    return np.random.default_rng(1)


@pytest.fixture(autouse=True)
def no_invalid_arithmetic():
    """NumPy's warnings about gaps and zeros would reach the user's terminal."""
    with np.errstate(divide="raise", invalid="raise"):
        yield
