"""`markscheme ask`: one prompt, several models, side by side."""

KINDS = {
    "task": {"ask": f"{__name__}.asking:AskTask"},
}
