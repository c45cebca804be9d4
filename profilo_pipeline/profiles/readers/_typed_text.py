"""Labelled figures in text that a person wrote. A figure's label is the words that stand with it."""

import math
import re
from collections.abc import Iterator, Sequence

from profilo_pipeline.profiles.quantities import all_quantities, first_quantity
from profilo_pipeline.profiles.schemas import LISTED, PROSE, Row

Line = tuple[int, str]

MOST_LABEL_WORDS = 6

_BULLET = re.compile(r"^[\s>*•·#-]*(?:\d+[.)]\s+)?")
# Not within brackets, and not between the dimensions of a shape.
_CLAUSE_END = re.compile(
    r"(?:[|;]|[,.?!]\s|\s(?:and|but|while|whereas|of which|versus|vs\.?)\s)(?!\s*[MNKmnk]\s*=)(?![^()]{0,80}\))"
)
_PAIR = re.compile(r"([^\W_][^:=\t]{0,60}?)\s*(?:[:=\t]|\s{2,}(?=\d))\s*(\S.*)")
_LAUNCH_SIZE = re.compile(r"[{(\[]\d{1,9}(, ?\d{1,9}){1,2}[})\]]|\d{1,9}( ?[x×] ?\d{1,9}){1,2}")
_WHEN = re.compile(r"(?i)(?:(?P<earlier>before|old|baseline|original)|after|new|now|optimi[sz]ed)\b[\w ]{0,20}(:|$)")
_CHANGE = re.compile(
    r"(?i)\bfrom \d[\d.,]{0,15} ?[\w%/]{0,8} to (?=\d)|(?<![\w.,])\d[\d.,]{0,15} ?[\w%/]{0,8} ?(?:-+>|=>|→) ?(?=\d)"
)
_PAST = re.compile(r"(?i)\b(used to|previously|originally|before (the|my|I|we|that|this))\b")
_RULE = re.compile(r"[\s|:+=-]*$")
# A count has its noun for a unit.
_COUNT = re.compile(
    r"(?i)(?<![\w.,])(\d[\d,]*)\s+(?:[a-z]+\s+)?([asv]gprs?|registers|spills?|workgroups|blocks|kernels|launches|workers)\b"
)


def figures(lines: Sequence[Line]) -> Iterator[Row]:
    """Rows of `metrics`. `section` tells a label that its author chose from one that is the rest of a sentence.

    Of a before and an after, only the after: the question is what to do next.
    """
    header: list[str] = []
    earlier = False
    for number, line in lines:
        line = _BULLET.sub("", line).replace("**", "").replace("`", "")
        if heading := _WHEN.match(line):
            earlier = bool(heading["earlier"])
        if _RULE.match(line) or earlier:
            continue
        line = _CHANGE.sub("", line)
        cells = [cell.strip() for cell in line.strip("| \t").split("|")]
        if len(cells) == 1 and len(aligned := re.split(r"\s{2,}|\t", line)) > 2:
            cells = aligned
        if len(cells) > 1 and not re.search(r"[:=]", cells[0]):
            if _is_header(cells, header):
                header = cells
                continue
            rows = _table_row(cells, header)
        else:
            header, rows = [], _clauses(line)
        yield from (row | {"line": number} for row in rows)


def _is_header(cells: list[str], header: list[str]) -> bool:
    return len(cells) != len(header) and not any(re.match(r"[~≈<>{]?\s*-?\.?\d", cell) for cell in cells)


def _table_row(cells: list[str], header: list[str]) -> Iterator[Row]:
    after = next(
        (at for at, title in enumerate(header[: len(cells)]) if at and re.match(r"(?i)after|new|now|optimi", title)), 0
    )
    if after:
        yield _pair(cells[0], cells[after], header[after])
        return
    by_column = len(header) >= len(cells) and not re.search(r"(?i)metric|counter|phase|stage|^$", header[0])
    if by_column and (len(header) > 2 or header[0].lower().startswith("kernel")):
        yield from (_pair(title, cell) for title, cell in zip(header, cells, strict=False))
        return
    # A row a metric. Its unit may have a column of its own, or stand in the value's title.
    unit = next((cell for title, cell in zip(header, cells, strict=False) if title.lower() == "unit"), "")
    yield _pair(cells[0], f"{cells[1]} {unit}".strip(), header[1] if len(header) > 1 else "")


def _pair(label: str, text: str, column: str = "") -> Row:
    if re.search(r"(?i)grid|block|group|work", label) and (sides := _LAUNCH_SIZE.fullmatch(text)):
        return {
            "section": LISTED,
            "label": label,
            "text": text,
            "value": math.prod(map(float, re.findall(r"\d+", sides[0]))),
        }
    quantity = first_quantity(text, label)
    if quantity and not quantity.unit:
        quantity = first_quantity(text, f" {column}")
    return {"section": LISTED, "label": label, "text": text, **(quantity._asdict() if quantity else {})}


def _clauses(line: str) -> Iterator[Row]:
    if launch := re.search(r"<<< ?(\d{1,9}) ?, ?(\d{1,4}) ?[,>]", line):
        yield from (_pair("workgroups", launch[1]), _pair("workgroup size", launch[2]))
    for clause in filter(None, map(str.strip, _CLAUSE_END.split(line))):
        if _PAST.search(clause):
            continue
        pair = _PAIR.fullmatch(clause)
        if pair and len(pair[1].split()) <= MOST_LABEL_WORDS:
            yield _pair(pair[1], pair[2])
        else:
            yield from _sentence(clause)


def _sentence(clause: str) -> Iterator[Row]:
    found = [(match, quantity) for match, quantity in all_quantities(clause) if quantity.unit or quantity.out_of]
    for at, (match, quantity) in enumerate(found):
        before = clause[found[at - 1][0].end() if at else 0 : match.start()].split()
        after = clause[match.end() : found[at + 1][0].start() if at + 1 < len(found) else None].split()
        label = " ".join([*before[-MOST_LABEL_WORDS:], *after[:MOST_LABEL_WORDS]]).strip(".?!:")
        yield {"section": PROSE, "label": label, "text": clause, **quantity._asdict()}
    for count in _COUNT.finditer(clause):
        label = clause[count.end(1) : count.end()].strip()
        yield {"section": PROSE, "label": label, "text": clause, "value": float(count[1].replace(",", ""))}
    # "data_time 0.217", "occupancy 2": a name, then a bare number.
    if not found and (
        bare := re.search(r"([A-Za-z][\w]{2,40})(?: is| of| was|=)? ?(?<=[ =])(\d+(?:\.\d+)?)[.?!]?$", clause)
    ):
        yield {"section": PROSE, "label": bare[1], "text": clause, "value": float(bare[2])}
