r"""LaTeX commands that JSON reads as an escape and some letters: `\times` is a tab and `imes`.

Both are alternatives for a verbose regular expression, without the backslash. Each reader has rules of
its own for the doubtful ones, such as `\to` and `\ne`.
"""

LONG_COMMANDS = r"""
    times | theta | tfrac | tbinom | tilde | therefore | thinspace | triangle[a-z]* | twoheadr[a-z]*
    | text(?:bf|it|rm|tt|sf|sc|up|normal|style|color|circ|circled|degree|dollar|backslash|su[a-z]+script)?
    | right[a-z]* | rangle | rfloor | rceil | r[vV]ert | rbrace | rbrack
    | nabla | notin | nparallel | nexists | nsu[bp]set(?:eq)? | nearrow | n[rR]ightarrow
    | newline | newcommand | noindent | nonumber | nolimits
"""
SHORT_COMMANDS = r"""
    tanh | tiny | rho | rm | rule | neq | nmid | n[lg]eq(?:slant)? | nless | ngtr | ncong | nsim | nequiv
"""
"""LaTeX only as whole words: a new line may start with 'equation' or 'middle'."""
