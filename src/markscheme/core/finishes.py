"""Why a reply ended, in the words of different providers and tools. All are in lower case."""

import re

BROKEN_FINISH = re.compile(r".*error|abort|cancel|insufficient_system_resource")
FILTERED_FINISH = re.compile(
    r"content.filter|safety|recitation|prohibited|blocklist|spii|sensitive|guardrail"
)
USUAL_FINISHES = {
    **dict.fromkeys(
        ["max_tokens", "max_output_tokens", "model_length", "model_context_window_exceeded"], "length"
    ),
    **dict.fromkeys(["end_turn", "eos", "eos_token"], "stop"),
}
