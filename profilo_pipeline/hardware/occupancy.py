"""How many waves of a kernel fit on a SIMD of gfx90a, gfx942 or gfx950, and what limits that."""

from typing import NamedTuple

ARCHITECTURES = ("gfx90a", "gfx942", "gfx950")
WAVE_SIZE = 64
SIMDS_PER_CU = 4
MOST_WAVES_PER_SIMD = 8
REGISTERS_PER_LANE = 512
ALLOCATION_BLOCK = 8
_MOST_SGPRS_AT_FULL_OCCUPANCY = 100
_BARRIERS_PER_CU = 16


class Occupancy(NamedTuple):
    waves: float  # a SIMD
    limit: str  # "registers", "LDS" or ""


def waves_allowed(vgprs: int, agprs: int = 0) -> int:
    allocated = _round_up(_round_up(max(vgprs, 1), 4) + agprs, ALLOCATION_BLOCK)
    return max(1, min(MOST_WAVES_PER_SIMD, REGISTERS_PER_LANE // allocated))


def register_budget(waves: int) -> int:
    """The most registers a lane may use if `waves` waves are to share a SIMD."""
    return REGISTERS_PER_LANE // waves // ALLOCATION_BLOCK * ALLOCATION_BLOCK


def lds_per_cu(arch: str) -> int:
    return (160 if arch == "gfx950" else 64) * 1024


def occupancy(arch: str, vgprs: int, agprs: int, sgprs: int, lds_bytes: int, workgroup_size: int) -> Occupancy:
    by_registers = min(waves_allowed(vgprs, agprs), MOST_WAVES_PER_SIMD - (sgprs > _MOST_SGPRS_AT_FULL_OCCUPANCY))
    waves_per_group = max(1, _round_up(workgroup_size, WAVE_SIZE) // WAVE_SIZE)
    groups = SIMDS_PER_CU * by_registers // waves_per_group
    groups = min(groups, _BARRIERS_PER_CU) if waves_per_group > 1 else groups
    by_lds = lds_per_cu(arch) // _round_up(lds_bytes, 1280 if arch == "gfx950" else 512) if lds_bytes else groups
    limit = "LDS" if by_lds < groups else "registers" if by_registers < MOST_WAVES_PER_SIMD else ""
    return Occupancy(max(1, min(groups, by_lds)) * waves_per_group / SIMDS_PER_CU, limit)


def _round_up(count: int, block: int) -> int:
    return -(-count // block) * block
