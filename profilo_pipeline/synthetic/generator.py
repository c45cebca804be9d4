"""Seeded, labelled samples: a workload of some family, its faults, and one way of recording it."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from random import Random
from typing import Any

from profilo_pipeline.profiles.profile import Profile
from profilo_pipeline.profiles.reading import read_run
from profilo_pipeline.profiles.source import Source
from profilo_pipeline.storage import fingerprint
from profilo_pipeline.synthetic.faults import FAULTS, UNSEEN, Fault
from profilo_pipeline.synthetic.model_run import ModelRun
from profilo_pipeline.synthetic.scenario import Scenario, draw
from profilo_pipeline.synthetic.writers import Files, logs, rocm, trace
from profilo_pipeline.synthetic.writers.questions import Question
from profilo_pipeline.synthetic.writers.wording import training_accounts

HEALTHY = "healthy"
LABELS = (*dict.fromkeys(fault.label for fault in FAULTS if fault.label != UNSEEN), HEALTHY, UNSEEN)
# Answering when nothing is wrong, or nothing can be told, is the worst mistake, so these get more examples.
_TIMES_AS_MANY = {HEALTHY: 2, UNSEEN: 3}
# No recipe's seed changes these splits.
FROZEN = ("gate", "test")

_FORMS = {"file": 0.3, "listed": 0.11, "table": 0.04, "sentences": 0.1, "account": 0.45}
_WRITERS: dict[str, Callable[[Any, Random], Files]] = {
    "trace": trace.torch_trace,
    "stats": rocm.kernel_stats,
    "log": logs.training_log,
    "server": logs.server_log,
    "monitor": logs.monitor,
    "counters": rocm.counter_collection,
    "launches": rocm.kernel_trace,
    "remarks": rocm.compiler_remarks,
}
# These show a few faults. Of a run with another, they are thin evidence.
_NARROW = ("stats", "log", "server", "monitor", "launches", "remarks")


@dataclass(frozen=True)
class Sample:
    family: str
    split: str
    label: str
    form: str
    fix: str  # empty where the input does not tell which of the label's fixes fits
    speedup: float | None  # the true one, of removing the labelled fault
    files: Files

    @property
    def id(self) -> str:
        return fingerprint(self.files)

    @property
    def about(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "files"}

    def read(self) -> Profile:
        """Through the same readers as a user's files."""
        return read_run([Source(name, data, pasted=name == "paste") for name, data in self.files.items()]).profile


def generate(per_label: Mapping[str, int], seed: int) -> Iterator[Sample]:
    """About `per_label[split]` samples of each label. A sample does not change when other counts do."""
    for split, count in per_label.items():
        for label in LABELS:
            name = f"{0 if split in FROZEN else seed}/{split}/{label}"
            accounts = training_accounts(label, Random(name)) if split == "train" else None
            for index in range(count * _TIMES_AS_MANY.get(label, 1)):
                yield _sample(split, label, Random(f"{name}/{index}"), accounts)


def _sample(split: str, label: str, random: Random, accounts: Iterator[str] | None) -> Sample:
    while True:
        [form] = random.choices(list(_FORMS), list(_FORMS.values()))
        thin = label == UNSEEN and random.random() < 0.8
        faults = [each for each in FAULTS if thin or each.label == label]
        fault = random.choice(faults) if faults else None
        scenario = draw(split, fault, random, alone=label == UNSEEN)
        if form != "file":
            if fault and label != UNSEEN and form != "account" and not fault.figures:
                continue
            question = Question(scenario, label, split, random)
            files = question.account(accounts) if form == "account" else getattr(question, form)()
        elif tools := _tools(scenario, thin=thin):
            # The richest recording is the usual one.
            form = tools[0] if not thin and random.random() < 0.5 else random.choice(tools)
            files = _WRITERS[form](scenario.run, random)
        else:
            continue
        told = fault and fault.label == label and form != "account" and (label != UNSEEN or form in _WRITERS)
        speedup = None if label in (HEALTHY, UNSEEN) else round(scenario.speedup, 3)
        return Sample(scenario.family, split, label, form, fault.fix if fault and told else "", speedup, files)


def _tools(scenario: Scenario, *, thin: bool) -> list[str]:
    """Those that can record the run and that show its fault; or, for thin evidence, that do not."""
    run, fault = scenario.run, scenario.fault
    if isinstance(run, ModelRun):
        usable = ["trace", "stats", "monitor", *{"training": ["log"], "serving": ["server"]}.get(run.kind, [])]
    else:
        usable = ["counters", "launches", "remarks"]
    if thin and fault:
        return [tool for tool in usable if tool in _NARROW and not _hints_at(fault, tool)]
    return [tool for tool in usable if tool in (fault.files if fault else ("trace", "log", "counters"))]


def _hints_at(fault: Fault, tool: str) -> bool:
    """Totals are half a view of the kernels: not enough for these labels, and too much for "cannot tell"."""
    seen_in_totals = ("launch_overhead", "straggler", "untuned_gemm", "slow_attention")
    return tool in fault.files or (tool == "stats" and fault.label in seen_in_totals)
