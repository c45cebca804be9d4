"""`Label: value` lists that people type or paste, and the words around them."""

import re
from collections.abc import Iterator
from typing import Any

from profilo_pipeline.profiles.profile import Profile
from profilo_pipeline.profiles.quantities import first_quantity
from profilo_pipeline.profiles.source import Source

FORMAT = "pasted-metrics"

MOST_LINES = 2000
MOST_LINE_CHARACTERS = 2000

_PAIR = re.compile(r"^[\s>*•·#-]*(?:\d+[.)]\s+)?\**([^\W_][^:=|\t]{0,60}?)\**\s*[:=\t]\**\s*(\S.*)$")
# A pipe, semicolon or comma ends a pair only where another label follows.
_NEXT_PAIR = re.compile(r"(?:[|;]|,\s)\s*(?=[A-Za-z][^:=|;,()]{0,60}[:=])")
_ABOUT_PROFILING = re.compile(
    r"(?i)occupancy|bandwidth|utili[sz]ation|\butil\b|kernel|gpu|vgpr|register|diverg|atomic|cache|all.?reduce"
    r"|transfer|load|matrix|gemm|fp32|launch|checkpoint|recomput|lanes|warp|wave|spill|pcie|forward|step"
)
_KERNEL_LABEL = re.compile(r"(?i)^((hottest|top|hot|slowest) )?kernel( name)?$")


def recognises(source: Source) -> bool:
    """Only a file that is mostly such a list: logs and configurations have some colons too."""
    lines = [line for line in source.head.split("\n") if line.strip()]
    pairs = [pair for line in lines for pair in _pairs(line[:MOST_LINE_CHARACTERS])]
    relevant = [label for label, value in pairs if _ABOUT_PROFILING.search(label) and re.search(r"\d", value)]
    return bool(relevant) and len(relevant) >= len(lines) / 4 and not source.head.lstrip().startswith(("{", "["))


def read(source: Source) -> Profile:
    numbered = enumerate(source.text.split("\n"), 1)
    lines = [(number, line.strip()[:MOST_LINE_CHARACTERS]) for number, line in numbered if line.strip()]
    warnings = [f"only its first {MOST_LINES} lines were read"] if len(lines) > MOST_LINES else []
    lines = lines[:MOST_LINES]
    metrics = [_metric(number, label, value) for number, line in lines for label, value in _pairs(line)]
    _assign_kernels(metrics)
    return Profile.of(
        source,
        FORMAT,
        warnings=warnings,
        metrics=metrics,
        texts=[{"line": number, "text": line} for number, line in lines],
    )


def _pairs(line: str) -> Iterator[tuple[str, str]]:
    for piece in _NEXT_PAIR.split(line):
        if pair := _PAIR.match(piece):
            yield pair[1].strip(), pair[2].strip()


def _metric(line: int, label: str, text: str) -> dict[str, Any]:
    quantity = first_quantity(text, label)
    return {"line": line, "label": label, "text": text, **(quantity._asdict() if quantity else {})}


def _assign_kernels(metrics: list[dict[str, Any]]) -> None:
    """One named kernel owns the whole list; with several, each owns the lines under its name."""
    names = {
        at: name[0]
        for at, metric in enumerate(metrics)
        if _KERNEL_LABEL.match(metric["label"]) and (name := re.match(r"[A-Za-z_][\w:.<>]*", metric["text"]))
    }
    kernel = next(iter(names.values())) if len(names) == 1 else None
    for at, metric in enumerate(metrics):
        metric["kernel"] = kernel = names.get(at, kernel)
