"""The help desk as a command: the question comes on standard input, and the answer is printed.

markscheme run --student "command:python3 examples/application/command.py" \
    --data-dir examples/application/questions.csv --evaluator-models none
"""

import sys

from help_desk import answer

print(answer(sys.stdin.read()))
