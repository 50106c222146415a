"""Statistics as pure functions on NumPy arrays, one file a topic. NaN is a gap, and intervals are 95%.

Every run's summary loads these, so they use NumPy and `scipy.special` alone, the latter only when called.
"""
