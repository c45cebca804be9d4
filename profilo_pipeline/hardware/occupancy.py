"""How many waves a kernel's registers leave room for on gfx90a, gfx942 and gfx950."""

ARCHITECTURES = ("gfx90a", "gfx942", "gfx950")
WAVE_SIZE = 64
MOST_WAVES_PER_SIMD = 8
REGISTERS_PER_LANE = 512
ALLOCATION_BLOCK = 8


def waves_allowed(vgprs: int, agprs: int = 0) -> int:
    allocated = _round_up(_round_up(max(vgprs, 1), 4) + agprs, ALLOCATION_BLOCK)
    return max(1, min(MOST_WAVES_PER_SIMD, REGISTERS_PER_LANE // allocated))


def register_budget(waves: int) -> int:
    """The most registers a lane may use if `waves` waves are to share a SIMD."""
    return REGISTERS_PER_LANE // waves // ALLOCATION_BLOCK * ALLOCATION_BLOCK


def _round_up(count: int, block: int) -> int:
    return -(-count // block) * block
