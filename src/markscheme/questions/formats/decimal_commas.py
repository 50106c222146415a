"""Where semicolons part the cells, a comma in a number is usually its decimal point."""

import re

from markscheme.questions.columns import find_columns, response_columns
from markscheme.questions.findings import Source
from markscheme.questions.formats import Row

_AMOUNT = re.compile(
    r"((?:[a-zA-Z] ?= ?)?[-+−]?[€$£]? ?)"  # What comes before the number,
    r"(\d(?:[\d.,]|\s(?=\d{3})){0,40}(?<=\d))"
    r"((?:\D{1,20}(?:(?<=[a-z^])[23])?)?)"  # and its unit.
)
_EITHER = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")
_WITH_COMMA = re.compile(r"(?:\d+|[1-9]\d{0,2}(?:[.\s]\d{3})+),\d+|[1-9]\d{0,2}(?:\.\d{3}){2,}")
_WITH_POINT = re.compile(r"[\d,]+\.\d+|\d{1,3}(?:,\d{3}){2,}")


def with_decimal_points(rows: list[Row], source: Source) -> list[Row]:
    """Rewrites the references that are numbers. The file's others decide what 1,250 or 1.250 is."""
    columns = find_columns(rows[0][1] if rows else (), source.options)
    names = [] if columns.option_columns else [*columns.worked, *columns.answer]
    if source.options.answers and rows and not columns.option_columns:  # Pupils write them too.
        names = list(dict.fromkeys([*names, *response_columns(list(rows[0][1]), source.options)]))
    amounts = [
        (place, row, name, match)
        for place, row in rows
        for name in names
        if (match := _AMOUNT.fullmatch((row.get(name) or "").strip()))
    ]
    clear = [match[2] for *_, match in amounts if not _EITHER.fullmatch(match[2])]
    has_commas, has_points = (any(map(form.fullmatch, clear)) for form in (_WITH_COMMA, _WITH_POINT))
    for place, row, name, match in amounts:
        before, number, after = match.groups()
        if _EITHER.fullmatch(number) and (has_points or not has_commas):
            if has_commas == has_points:
                source.notice(
                    "has a reference such as 1,250 or 1.250, whose comma was taken to part thousands and "
                    "whose point to start decimals. If that is wrong, write 1,25 or 1250.",
                    place,
                )
        elif _EITHER.fullmatch(number) or _WITH_COMMA.fullmatch(number):
            row[name] = before + re.sub(r"[.\s]", "", number).replace(",", ".") + after
            source.notice("has a reference that was read with a decimal comma: 1.250,5 is 1250.5.", place)
    return rows
