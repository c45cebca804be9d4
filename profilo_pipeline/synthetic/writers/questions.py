"""Simulated runs as people describe them: a list, a part of a table, or prose around a few numbers."""

from collections.abc import Iterable, Iterator
from random import Random

from profilo_pipeline.synthetic.faults import FAULTS, UNSEEN
from profilo_pipeline.synthetic.model_run import ModelRun
from profilo_pipeline.synthetic.scenario import Scenario
from profilo_pipeline.synthetic.writers import Files
from profilo_pipeline.synthetic.writers.figures import UNTELLING, as_time, figures_of, whole_time
from profilo_pipeline.synthetic.writers.logs import gpu_busy
from profilo_pipeline.synthetic.writers.wording import fill, of_split, phrases, wordings

_OTHER_GPUS = ("A100", "H100", "V100", "RTX 4090", "RTX 3090", "H200", "L40S")


class Question:
    def __init__(self, scenario: Scenario, label: str, split: str, random: Random) -> None:
        self._scenario, self._label, self._split, self._random = scenario, label, split, random
        self._figures = figures_of(scenario.run, random)
        self._slots = _slots(scenario, random)

    def listed(self) -> Files:
        lines = [f"{label}: {value}" for label, value in self._quoted()]
        return _paste("\n", self._maybe("openings", 0.15), *lines, self._maybe("asks", 0.15))

    def table(self) -> Files:
        rows = [("Metric", "Value"), ("---", "---"), *self._quoted()]
        lines = [f"| {label} | {value} |" for label, value in rows]
        return _paste("\n", self._maybe("openings", 0.4), *lines, self._maybe("comparisons", 0.25))

    def sentences(self) -> Files:
        said = map(self._sentence, self._quoted(most_others=1))
        return _paste(
            " ", self._maybe("openings", 0.4), *said, self._maybe("comparisons", 0.3), self._maybe("asks", 0.4)
        )

    def account(self, for_training: Iterator[str] | None) -> Files:
        """The clue is in the words. Some people add a figure, or what they have ruled out."""
        random, fault = self._random, self._scenario.fault
        if for_training is not None:
            parts = [fill(next(for_training), self._slots, random)]
        else:
            parts = [self._pick(wordings(self._label)["accounts"])]
        if fault and self._label != UNSEEN and random.random() < 0.25:
            parts += map(self._sentence, self._named(fault.figures[:1]))
        if random.random() < 0.15:
            other = random.choice([each.label for each in FAULTS if each.label not in (self._label, UNSEEN)])
            parts.append(fill(random.choice(wordings(other)["ruled_out"]), self._slots, random))
        return _paste(" ", self._maybe("openings", 0.25), *parts, self._maybe("asks", 0.25))

    def _quoted(self, most_others: int = 3) -> list[tuple[str, str]]:
        """People give what caught their eye, and a few figures beside it."""
        scenario, random = self._scenario, self._random
        if self._label == UNSEEN:
            keys = random.sample([key for key in UNTELLING if key in self._figures], random.randint(1, 2))
        else:
            keys = [*(scenario.fault.figures if scenario.fault else self._ceiling()), *scenario.alarming]
            keys += scenario.lesser.figures if scenario.lesser else ()
            keys += random.sample(_beside(self._figures), random.randint(most_others // 3, most_others))
        keys = list(dict.fromkeys(keys))
        random.shuffle(keys)
        return self._named(keys)

    def _ceiling(self) -> tuple[str, ...]:
        """What shows that a run is healthy."""
        run = self._scenario.run
        if isinstance(run, ModelRun):
            return (self._random.choice(("mfu", "matrix")), "busy")
        return ("compute_busy" if run.arithmetic_ns > run.memory_ns else "bandwidth",)

    def _named(self, keys: Iterable[str]) -> list[tuple[str, str]]:
        labels = phrases()["labels"]
        return [(self._random.choice(labels[key]), self._figures[key]) for key in keys if key in self._figures]

    def _sentence(self, figure: tuple[str, str]) -> str:
        return self._pick(phrases()["sentences"], label=figure[0], value=figure[1])

    def _maybe(self, kind: str, chance: float) -> str:
        # A healthy run is no slower than another GPU's.
        if self._random.random() >= chance or (kind == "comparisons" and not self._scenario.fault):
            return ""
        return self._pick(phrases()[kind])

    def _pick(self, templates: list[str], **slots: str) -> str:
        return fill(self._random.choice(of_split(templates, self._split)), self._slots | slots, self._random)


def _beside(figures: Iterable[str]) -> list[str]:
    """Without those that mean something only with another."""
    return [key for key in figures if key not in ("first_step", "later_step", "ranks", "overlap", "all_reduce")]


def _slots(scenario: Scenario, random: Random) -> dict[str, str]:
    run, gpu = scenario.run, scenario.run.gpu
    if isinstance(run, ModelRun):
        busy, tflops = gpu_busy(run), run.tflops
        gbs = gpu.bandwidth_ceiling_gbs * random.uniform(0.9, 1) / scenario.speedup
    else:
        busy, gbs = random.uniform(0.96, 1), run.gbs
        tflops = (gpu.gemm_ceiling_tflops("bf16") or 0) * random.uniform(0.9, 1) / scenario.speedup
    return {
        "gpu": gpu.name,
        "other_gpu": random.choice(_OTHER_GPUS),
        "work": run.name,
        "time": as_time(whole_time(run)),
        "good_time": as_time(whole_time(run) / scenario.speedup),
        "slowdown": f"{scenario.speedup:.1f}",
        "share": f"{1 - 1 / scenario.speedup:.0%}",
        "busy": f"{busy:.0%}",
        "bandwidth": f"{gbs:.0f} GB/s",
        "peak_bandwidth": f"{gpu.peak_gbs:.0f} GB/s",
        "tflops": f"{tflops:.3g}" if tflops < 1000 else f"{tflops:.0f}",
        "peak_tflops": f"{gpu.peak_tflops['bf16']:.0f}",
    }


def _paste(separator: str, *parts: str) -> Files:
    return {"paste": separator.join(filter(None, parts)).encode()}
