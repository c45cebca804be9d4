"""Templates of what people write. Each belongs to one split for good, so held-out wordings are never trained on."""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from itertools import cycle
from pathlib import Path
from random import Random
from typing import Any

import msgspec

_FOLDER = Path(__file__).parent
_WORDINGS = _FOLDER.parent / "wordings"
_HELD_OUT = {3: "validation", 7: "test", 11: "gate", 15: "test"}
_CYCLE = 16


@cache
def phrases() -> dict[str, Any]:
    return msgspec.yaml.decode((_FOLDER / "phrases.yaml").read_bytes())


@cache
def wordings(label: str) -> dict[str, list[str]]:
    """`accounts`, from which an engineer would name this cause, and remarks that have it `ruled_out`."""
    return msgspec.yaml.decode((_WORDINGS / f"{label}.yaml").read_bytes())


def training_accounts(label: str, random: Random) -> Iterator[str]:
    """Without end, and none again before all have been used. Those in `training_only/` change no held-out split."""
    more = msgspec.yaml.decode((_WORDINGS / "training_only" / f"{label}.yaml").read_bytes())
    accounts = [*of_split(wordings(label)["accounts"], "train"), *more]
    return cycle(random.sample(accounts, len(accounts)))


def of_split(templates: Sequence[str], split: str) -> list[str]:
    return [each for at, each in enumerate(templates) if _HELD_OUT.get(at % _CYCLE, "train") == split]


def fill(template: str, slots: Mapping[str, str], random: Random) -> str:
    """`{a|b}` picks one, `<10-90>` a number, and `<name>` is a slot. Anything else may be code, and stays."""
    text = re.sub(r"\{([^{}]*\|[^{}]*)\}", lambda match: random.choice(match[1].split("|")), template)
    text = re.sub(r"<(\d+)-(\d+)>", lambda match: str(random.randint(*sorted(map(int, match.groups())))), text)
    return re.sub(r"<(\w+)>", lambda match: slots.get(match[1], match[0]), text)
