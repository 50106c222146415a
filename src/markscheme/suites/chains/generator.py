"""The address at which the first release's manual offered `generate_suite`."""

from markscheme.features.chains.generator import generate_suite

__all__ = ["generate_suite"]
