"""Find the program in a reply: the last version of what was asked for, with the helpers that it needs.

Replies also hold drafts, example calls, sample output and quotations of a line or two. A final version
that is broken is still the final version, so nothing here falls back to a draft that works.
"""

import ast
import re
import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from markscheme.sandbox.fences import blocks_and_prose, code_in
from markscheme.sandbox.language import Language
from markscheme.sandbox.python_source import names_needed, parse

_MOST_PIECES, _MOST_PROSE_LINES = 50, 2_000
_FUNCTIONS = ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef
_IMPORTS = ast.Import | ast.ImportFrom
_DECLARATIONS = _FUNCTIONS | _IMPORTS | ast.Assign | ast.AnnAssign
_CONSOLE = re.compile(r"\s*(>>>|\$ |(python3?|pip3?|pytest|node) +[\w-])")
_OPENS_PYTHON = re.compile(r"\s*((async +)?def \w+ *\(|class \w+.*:|@\w|import \w|from [\w.]+ import )")
_CONTINUES = re.compile(r"\s|$|[)\]}#]|(else|elif|except|finally)\b.*:")
_DISOWNS = re.compile(
    r"(?i)(?!.*\b(?:fix|correct|instead|avoid))"
    r".*\b(?:common mistake|for comparison"
    r"|(?:don't|do not) (?:write|do) (?:this|it)|original .*\bwas)\b.*:\W*$"
)
# In languages that cannot be parsed here: after a keyword, or after a type and before a body.
_DEFINITION = re.compile(
    r"\b(?:fn|def|func|function|fun|sub|proc|class|data|struct|let|const|var|val)\s+(\w+)"
    r"|^[\w<>\[\], *&:]{1,200}[ *&](?!if\b|for\b|while\b|switch\b)(\w+)\([^;(){}]{0,500}\)\s*\{",
    re.MULTILINE,
)


@dataclass(frozen=True, eq=False)
class _Piece:
    code: str
    is_tagged: bool = False

    @cached_property
    def tree(self) -> ast.Module | None:
        return parse(textwrap.dedent(self.code))

    @property
    def statements(self) -> list[ast.stmt]:
        return self.tree.body if self.tree else []

    @property
    def acts(self) -> bool:
        return any(not isinstance(each, _DECLARATIONS) and not _is_inert(each) for each in self.statements)

    @property
    def lines(self) -> set[str]:
        return {line.strip() for line in self.code.split("\n")} - {""}


def program_in(reply: str, language: Language, wanted: Sequence[str] = ()) -> str:
    """`wanted` are the names that it must define, the entry point first. A whole program has none."""
    pieces = list(_pieces(reply, language))[-_MOST_PIECES:]
    if language.is_python and not any(piece.is_tagged for piece in pieces) and parse(reply):
        return code_in(reply)
    if wanted:
        versions = [piece for piece in pieces if _defines(piece, wanted[0], language)]
        # A heading that is shown again with no body replaces nothing.
        versions = [piece for piece in versions if not _is_a_stub(piece, wanted[0])] or versions
        bodies = [piece for piece in pieces if re.search(r"^\s*return\b", piece.code, re.MULTILINE)]
        if not versions and bodies and language.is_python:
            return ([piece for piece in bodies if not _is_quoted(piece, pieces)] or bodies)[-1].code
    else:
        versions = _whole_programs(pieces, language)
    if not versions:
        return code_in(reply, language.fence_tags)
    chosen = ([piece for piece in versions if not _is_quoted(piece, pieces)] or versions)[-1]
    if language.is_python:
        return _with_python_helpers(chosen, pieces, wanted)
    return _with_helper_blocks(chosen, [piece for piece in pieces if piece not in versions or not wanted])


def _pieces(reply: str, language: Language) -> Iterator[_Piece]:
    tags = {tag.lower() for tag in language.fence_tags}
    lead, has_code = "", False
    for tag, text in blocks_and_prose(reply, tags):
        code = text if tag is not None else _python_in_prose(text) if language.is_python else ""
        is_a_warning = has_code and tag is not None and _DISOWNS.match(lead)  # "A common mistake is:"
        lead = re.split(r"\n|\. ", text.strip()[-200:])[-1] if tag is None else ""
        if code.strip() and (not tag or tag in tags) and not _CONSOLE.match(code) and not is_a_warning:
            has_code = True
            yield _Piece(code.strip("\n").rstrip(), is_tagged=bool(tag))


def _python_in_prose(prose: str) -> str:
    """Its statements, each a line with the deeper ones after it, without the sentences between them."""
    statements: list[list[str]] = []
    margin = ""
    for line in prose.split("\n")[-_MOST_PROSE_LINES:]:
        is_in_code = bool(statements and _OPENS_PYTHON.match(statements[-1][0]))
        margin = margin if is_in_code and (line.startswith(margin) or not line.strip()) else ""
        if not is_in_code and _OPENS_PYTHON.match(line):
            margin = line[: -len(line.lstrip())]
        line = line.removeprefix(margin)
        is_decorated = bool(statements) and statements[-1][-1].startswith("@")
        if statements and (is_decorated or _CONTINUES.match(line)):
            statements[-1].append(line)
        else:
            statements.append([line])
    pieces = [_Piece("\n".join(lines).rstrip()) for lines in statements]
    return "\n".join(
        piece.code
        for piece in pieces
        if re.match(r"(async +)?def \w+ *\(.*\).*:\s*\n\s+\S", piece.code)
        or not all(map(_is_inert, piece.statements))
    )


def _is_inert(statement: ast.stmt) -> bool:
    """`7`, `Output: 7` and `Done` are all valid Python."""
    is_bare = isinstance(statement, ast.AnnAssign) and statement.value is None
    has_call = any(isinstance(node, ast.Call) for node in ast.walk(statement))
    return is_bare or isinstance(statement, ast.Pass) or (isinstance(statement, ast.Expr) and not has_call)


def _defines(piece: _Piece, name: str, language: Language) -> bool:
    if not language.is_python:
        return name in _names_defined(piece)
    if piece.tree:
        return any(name in _bound_by(each) for each in piece.statements if not isinstance(each, _IMPORTS))
    return bool(re.search(rf"^\s*((async +)?def|class) +{re.escape(name)}\b", piece.code, re.MULTILINE))


def _is_a_stub(piece: _Piece, name: str) -> bool:
    own = [each for each in piece.statements if isinstance(each, _FUNCTIONS) and each.name == name]
    return all(map(_is_inert, own[-1].body)) if own else len(piece.lines) == 1 and piece.code.endswith(":")


def _is_quoted(piece: _Piece, pieces: Sequence[_Piece]) -> bool:
    """Whether it only repeats a small part of an earlier piece, to explain that."""
    lines = piece.lines - {"...", "# ..."}
    return any(lines < earlier.lines and not _is_whole(piece) for earlier in pieces[: pieces.index(piece)])


def _is_whole(piece: _Piece) -> bool:
    """A shorter version may well consist of a draft's lines."""
    functions = (each for each in piece.statements if isinstance(each, _FUNCTIONS))
    return any(isinstance(node, ast.Return) for each in functions for node in ast.walk(each))


def _whole_programs(pieces: Sequence[_Piece], language: Language) -> list[_Piece]:
    tagged = [piece for piece in pieces if piece.is_tagged]
    if not language.is_python:
        return tagged  # An untagged block may as well be the output.
    programs: list[_Piece] = []
    for piece in tagged or pieces:
        given = {name for program in programs for each in program.statements for name in _bound_by(each)}
        functions = {name for name in given if any(_is_function(name, program) for program in programs)}
        is_an_example = piece.tree and functions.intersection(names_needed(piece.tree))
        if (piece.acts and not is_an_example) or (piece.is_tagged and piece.tree is None):
            programs.append(piece)
    return programs


def _is_function(name: str, piece: _Piece) -> bool:
    return any(isinstance(each, _FUNCTIONS) and each.name == name for each in piece.statements)


def _bound_by(statement: ast.stmt) -> set[str]:
    if isinstance(statement, _FUNCTIONS):
        return {statement.name}
    if isinstance(statement, _IMPORTS):
        return {alias.asname or alias.name.partition(".")[0] for alias in statement.names}
    if isinstance(statement, ast.Try):  # An import with a fallback.
        return {name for each in statement.body if isinstance(each, _IMPORTS) for name in _bound_by(each)}
    stored = (node for node in ast.walk(statement) if isinstance(node, ast.Name))
    return {
        node.id for node in stored if isinstance(node.ctx, ast.Store) and isinstance(statement, _DECLARATIONS)
    }


def _with_python_helpers(chosen: _Piece, pieces: Sequence[_Piece], wanted: Sequence[str]) -> str:
    if chosen.tree is None:
        return chosen.code
    place, lines = pieces.index(chosen), textwrap.dedent(chosen.code).split("\n")
    before = [each for piece in pieces[:place] for each in piece.statements]
    after = [
        each
        for piece in pieces[place + 1 :]
        for each in piece.statements
        if not (isinstance(each, _FUNCTIONS) and (each.name in wanted[:1] or all(map(_is_inert, each.body))))
    ]
    # A helper may be corrected further on, but a later assignment is most likely an example's.
    corrections = {each.name: each for each in after if isinstance(each, _FUNCTIONS)}
    for old in reversed(chosen.statements):
        if isinstance(old, _FUNCTIONS) and old.name in corrections:
            first = min(node.lineno for node in (old, *old.decorator_list))
            lines[first - 1 : old.end_lineno] = [ast.unparse(corrections[old.name])]
        elif wanted and old.col_offset == 0 and _is_an_example(old, wanted[0]):
            del lines[old.lineno - 1 : old.end_lineno]
    program = _Piece("\n".join(lines))
    sources = {name: each for each in (*after, *before, *corrections.values()) for name in _bound_by(each)}
    known = {name for each in program.statements for name in _bound_by(each)}
    helpers: dict[ast.stmt, None] = {}

    def provide(names: Sequence[str]) -> None:
        for name in names:
            if name in sources and name not in known:
                known.add(name)
                block = next(piece.statements for piece in pieces if sources[name] in piece.statements)
                rest = block[block.index(sources[name]) + 1 :]
                for each in (sources[name], *(each for each in rest if _fills(each, name, wanted))):
                    provide(names_needed(ast.Module([each], [])))
                    helpers[each] = None

    provide([*names_needed(program.tree or chosen.tree), *wanted, "*"])
    # `from __future__` must stay first.
    end = max(
        (each.lineno for each in program.statements if getattr(each, "module", "") == "__future__"), default=0
    )
    return "\n".join([*lines[:end], *(ast.unparse(helper) + "\n" for helper in helpers), *lines[end:]])


def _is_an_example(statement: ast.stmt, name: str) -> bool:
    match statement:
        case ast.Assert() | ast.Expr(ast.Call(ast.Name("print"))):
            return name in names_needed(ast.Module([statement], []))
    return False


def _fills(statement: ast.stmt, name: str, wanted: Sequence[str]) -> bool:
    """Whether it puts something into a table, as `squares[n] = …` and `squares.append(…)` do."""
    used = set(names_needed(ast.Module([statement], [])))
    if isinstance(statement, _FUNCTIONS) or name not in used or used.intersection(wanted):
        return False
    filling = rf"(?m)^\s*{re.escape(name)}(?:\[.*\] [-+*]?= |\.(?:append|extend|add|update)\()"
    return bool(re.search(filling, ast.unparse(statement)))


def _names_defined(piece: _Piece) -> set[str]:
    return {after_keyword or after_type for after_keyword, after_type in _DEFINITION.findall(piece.code)}


def _with_helper_blocks(chosen: _Piece, others: Sequence[_Piece]) -> str:
    """With no parser, a whole block is added if the code calls something that only it defines."""
    code = chosen.code
    for piece in reversed(others):
        missing = set(re.findall(r"(\w+)\(", code)) - _names_defined(_Piece(code))
        if piece is not chosen and missing & _names_defined(piece):
            code = f"{piece.code}\n\n{code}"
    return code
