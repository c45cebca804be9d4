"""Templates of what people write. Each belongs to one split for good, so held-out wordings are never trained on."""

import re
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from random import Random
from typing import Any

import msgspec

_FOLDER = Path(__file__).parent
_HELD_OUT = {3: "validation", 7: "test", 11: "gate", 15: "test"}
_CYCLE = 16


@cache
def phrases() -> dict[str, Any]:
    return msgspec.yaml.decode((_FOLDER / "phrases.yaml").read_bytes())


@cache
def wordings(label: str) -> dict[str, list[str]]:
    """`accounts`, from which an engineer would name this cause, and remarks that have it `ruled_out`."""
    return msgspec.yaml.decode((_FOLDER.parent / "wordings" / f"{label}.yaml").read_bytes())


def of_split(templates: Sequence[str], split: str) -> list[str]:
    return [each for at, each in enumerate(templates) if _HELD_OUT.get(at % _CYCLE, "train") == split]


def fill(template: str, slots: Mapping[str, str], random: Random) -> str:
    """`{a|b}` picks one, `<10-90>` a number, and `<name>` is a slot. Anything else may be code, and stays."""
    text = re.sub(r"\{([^{}]*\|[^{}]*)\}", lambda match: random.choice(match[1].split("|")), template)
    text = re.sub(r"<(\d+)-(\d+)>", lambda match: str(random.randint(*sorted(map(int, match.groups())))), text)
    return re.sub(r"<(\w+)>", lambda match: slots.get(match[1], match[0]), text)
