"""`markscheme ask`: one prompt, several models, side by side."""
