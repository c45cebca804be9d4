"""A hand-written kernel, timed by roofline and occupancy, with the counters that it would show."""

from dataclasses import dataclass

from profilo_pipeline.hardware import occupancy
from profilo_pipeline.hardware.gpus import Gpu

# With this many waves on a SIMD, memory latency is hidden.
ENOUGH_WAVES = 5


@dataclass(frozen=True)
class KernelRun:
    gpu: Gpu
    name: str
    useful_bytes: float
    arithmetic_share: float  # time of the vector units, against that of streaming the useful bytes
    access_efficiency: float  # of the achievable bandwidth; narrow or scattered requests lower it
    l2_hit: float
    vgprs: int
    scratch_bytes: int = 0
    load_efficiency: float = 1.0
    active_lanes: float = 1.0
    atomic_share: float = 0.0  # of the time, and of the requests

    @property
    def waves(self) -> int:
        return occupancy.waves_allowed(self.vgprs)

    @property
    def moved_bytes(self) -> float:
        return self.useful_bytes / self.load_efficiency

    @property
    def memory_ns(self) -> float:
        return self.moved_bytes / self.gpu.bandwidth_ceiling_gbs / self.access_efficiency

    @property
    def arithmetic_ns(self) -> float:
        return self.useful_bytes / self.gpu.bandwidth_ceiling_gbs * self.arithmetic_share / self.active_lanes

    @property
    def time_ns(self) -> float:
        latency_hidden = min(1, self.waves / ENOUGH_WAVES)
        return 1.05 * max(self.memory_ns, self.arithmetic_ns) / latency_hidden / (1 - self.atomic_share)
