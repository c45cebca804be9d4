"""The GPUs among the agents that rocminfo describes."""

import re
from collections.abc import Iterable, Sequence
from typing import Any

from profilo_pipeline.profiles.readers._products import product_name


def gpus_among(agents: Iterable[Sequence[tuple[str, str]]]) -> list[dict[str, Any]]:
    """Each agent is its labels and values, in order."""
    # The first `Name` is the agent's, and the first `Size` that of its device memory.
    described = [{label.replace(" ", "").lower(): value for label, value in reversed(agent)} for agent in agents]
    return [
        {
            "device": _number(fields.get("node")),
            "name": product_name(fields.get("marketingname"), fields.get("chipid")),
            "arch": fields["name"].lower(),
            "compute_units": _number(fields.get("computeunit")),
            "wave_size": _number(fields.get("wavefrontsize")),
            "memory_bytes": kib and kib * 1024,
        }
        for fields in described
        if re.fullmatch(r"(?i)gfx\w{3,}", fields.get("name", ""))
        for kib in [_number(fields.get("size"))]
    ]


def _number(text: str | None) -> int | None:
    """From `304`, or `64(0x40)`."""
    found = re.match(r"\d+", text or "")
    return int(found[0]) if found else None
