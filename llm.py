"""For `from llm import LLM` in a checkout. Elsewhere, `from markscheme import LLM`."""

from markscheme import LLM

__all__ = ["LLM"]
