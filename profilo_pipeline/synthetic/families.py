"""The workload families. Each belongs to one split for good, so held-out workloads are never trained on."""

from dataclasses import dataclass
from random import Random

from profilo_pipeline.hardware.gpus import bundled
from profilo_pipeline.synthetic.kernel_run import KernelRun
from profilo_pipeline.synthetic.model_run import ModelRun

GPUS = [bundled()[name] for name in ("MI210", "MI250X", "MI300A", "MI300X", "MI325X", "MI350X", "MI355X")]


@dataclass(frozen=True)
class ModelFamily:
    name: str
    split: str
    hidden: int
    intermediate: int

    def healthy(self, random: Random) -> ModelRun:
        return ModelRun(
            gpu=random.choice(GPUS),
            tokens=random.choice((16384, 32768, 65536)),
            hidden=self.hidden,
            intermediate=self.intermediate,
            gemm_efficiency=random.uniform(0.7, 0.97),
            elementwise_passes=random.uniform(0.5, 2),
            launch_ns=random.uniform(6_000, 20_000),
        )


@dataclass(frozen=True)
class KernelFamily:
    name: str
    split: str
    arithmetic_share: float
    l2_hit: float

    def healthy(self, random: Random) -> KernelRun:
        return KernelRun(
            # Not gfx950, where FETCH_SIZE cannot be trusted.
            gpu=random.choice([gpu for gpu in GPUS if gpu.arch != "gfx950"]),
            name=self.name,
            useful_bytes=random.uniform(2e8, 4e9),
            arithmetic_share=self.arithmetic_share * random.uniform(0.7, 1.3),
            access_efficiency=random.uniform(0.9, 1.0),
            l2_hit=self.l2_hit * random.uniform(0.9, 1.2),
            vgprs=random.randrange(16, 96, 4),
            load_efficiency=random.uniform(0.85, 1),
            active_lanes=random.uniform(0.85, 1),
        )


MODEL_FAMILIES = (
    ModelFamily("decoder-1b", "train", 2048, 8192),
    ModelFamily("decoder-8b", "train", 4096, 14336),
    ModelFamily("decoder-70b", "train", 8192, 28672),
    ModelFamily("vision-huge", "train", 1280, 5120),
    ModelFamily("encoder-xl", "train", 2560, 10240),
    ModelFamily("speech-large", "validation", 1536, 6144),
    ModelFamily("decoder-13b", "gate", 5120, 13824),
    ModelFamily("diffusion", "test", 3072, 12288),
    ModelFamily("vision-giant", "test", 1664, 8192),
)
KERNEL_FAMILIES = (
    KernelFamily("stencil_7pt", "train", 0.3, 0.6),
    KernelFamily("axpy", "train", 0.1, 0.34),
    KernelFamily("particle_push", "train", 0.6, 0.45),
    KernelFamily("spmv_csr", "train", 0.2, 0.4),
    KernelFamily("histogram", "train", 0.4, 0.5),
    KernelFamily("lattice_collide", "validation", 0.5, 0.38),
    KernelFamily("row_norm", "gate", 0.25, 0.42),
    KernelFamily("flux_update", "test", 0.45, 0.55),
    KernelFamily("gather_rows", "test", 0.15, 0.36),
)
