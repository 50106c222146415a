"""Find which language model is best at your own questions."""
