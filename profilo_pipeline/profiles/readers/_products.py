"""The product behind a PCI device id. Instinct parts often call themselves "AMD Radeon Graphics"."""

import re
from collections.abc import Mapping
from typing import Any

_PRODUCTS = {
    0x738C: "MI100",
    0x740F: "MI210",
    0x74A0: "MI300A",
    0x74A1: "MI300X",
    0x74B5: "MI300X VF",
    0x74A5: "MI325X",
    0x75A0: "MI350X",
    0x75A3: "MI355X",
}


def product_name(stated: str | None, device_id: object) -> str | None:
    """`device_id` is a number, or text that starts with one in decimal or hexadecimal."""
    number = re.match(r"(?i)0x[0-9a-f]+|[1-9]\d*", str(device_id))
    product = _PRODUCTS.get(int(number[0], 0)) if number else None
    exact = re.search(r"MI\d{3}[AX]", stated or "")
    return f"AMD Instinct {product}" if product and not exact else stated or None


def device_of(agent: Mapping[str, Any]) -> dict[str, Any]:
    """The row of `devices` for an agent, as rocprofv3 describes one in CSV, JSON and rocpd alike."""
    return {
        "device": agent.get("logical_node_id"),
        "name": product_name(agent.get("product_name"), agent.get("device_id")),
        "arch": str(agent.get("name") or "").strip().lower() or None,
        "compute_units": agent.get("cu_count"),
        "wave_size": agent.get("wave_front_size"),
    }
