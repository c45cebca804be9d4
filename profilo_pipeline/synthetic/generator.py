"""Seeded, labelled samples: a workload of some family, a fault, and one way of recording it."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from random import Random

from profilo_pipeline.profiles.profile import Profile
from profilo_pipeline.profiles.reading import read_run
from profilo_pipeline.profiles.source import Source
from profilo_pipeline.storage import fingerprint
from profilo_pipeline.synthetic import faults, tool_files
from profilo_pipeline.synthetic.families import KERNEL_FAMILIES, MODEL_FAMILIES
from profilo_pipeline.synthetic.pastes import paste

LABELS = (*faults.KERNEL_FAULTS, *faults.MODEL_FAULTS, "healthy", "insufficient_evidence")
PASTED_SHARE = 0.5


@dataclass(frozen=True)
class Sample:
    family: str
    split: str
    label: str
    files: tool_files.Files

    @property
    def id(self) -> str:
        return fingerprint(self.files)

    def read(self) -> Profile:
        """Through the same readers as a user's files."""
        return read_run([Source(name, data, pasted=name.endswith(".txt")) for name, data in self.files.items()]).profile


def generate(per_label: Mapping[str, int], seed: int) -> Iterator[Sample]:
    """`per_label[split]` samples of each label. A sample does not change when other counts do."""
    for split, count in per_label.items():
        for label in LABELS:
            for index in range(count):
                random = Random(f"{seed}/{split}/{label}/{index}")
                of_kernel = label in faults.KERNEL_FAULTS or (label == "healthy" and random.random() < 0.5)
                yield (_kernel_sample if of_kernel else _model_sample)(split, label, random)


def _kernel_sample(split: str, label: str, random: Random) -> Sample:
    family = random.choice([family for family in KERNEL_FAMILIES if family.split == split])
    run = family.healthy(random)
    if label in faults.KERNEL_FAULTS:
        run = faults.KERNEL_FAULTS[label](run, random)
    files = paste(run, label, random) if random.random() < PASTED_SHARE else tool_files.counter_collection(run)
    return Sample(family.name, split, label, files)


def _model_sample(split: str, label: str, random: Random) -> Sample:
    family = random.choice([family for family in MODEL_FAMILIES if family.split == split])
    run = faults.with_small_costs(family.healthy(random), random)
    if label in faults.MODEL_FAULTS:
        run = faults.MODEL_FAULTS[label](run, random)
    elif label == "insufficient_evidence":
        run = random.choice(faults.UNSEEN_FAULTS)(run, random)
        if random.random() < 0.2:
            return Sample(family.name, split, label, tool_files.kernel_stats(run))
    files = paste(run, label, random) if random.random() < PASTED_SHARE else tool_files.torch_trace(run)
    return Sample(family.name, split, label, files)
