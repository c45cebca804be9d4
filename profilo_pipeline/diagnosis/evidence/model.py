"""What evidence is made of."""

from dataclasses import dataclass, field

from profilo_pipeline.diagnosis.evidence.metrics import METRICS, Metric
from profilo_pipeline.hardware.gpus import Gpu


@dataclass(frozen=True)
class Measurement:
    metric: str
    value: float
    source: str  # where in the input it came from, with the arithmetic
    ceiling: float | None = None
    where: str = ""  # the operator or kernel behind a measurement of the run
    advice: str = ""  # what the numbers themselves suggest, such as padded dimensions

    @property
    def kind(self) -> Metric:
        return METRICS[self.metric]

    @property
    def is_low(self) -> bool:
        return self.kind.low is not None and self.value < self.kind.low

    @property
    def is_high(self) -> bool:
        return self.kind.high is not None and self.value > self.kind.high

    @property
    def is_good(self) -> bool:
        return self.kind.good is not None and self.value >= self.kind.good

    def __str__(self) -> str:
        return with_unit(self.value, self.kind.unit)


def with_unit(value: float, unit: str) -> str:
    number = f"{value:.0f}" if abs(value) >= 10 or value == round(value) else f"{value:.1f}"
    return f"{number}{unit}" if unit in ("", "%") else f"{number} {unit}"


@dataclass
class Subject:
    """The run as a whole, or one kernel, with what was measured of it."""

    kernel: str = ""
    share: float | None = None  # of the run's time; None for the run itself, or if unknown
    measurements: dict[str, Measurement] = field(default_factory=dict)

    def add(self, measurement: Measurement) -> None:
        self.measurements.setdefault(measurement.metric, measurement)

    def __contains__(self, metric: str) -> bool:
        return metric in self.measurements

    def __getitem__(self, metric: str) -> Measurement:
        return self.measurements[metric]

    def value(self, metric: str, default: float) -> float:
        return self[metric].value if metric in self else default

    def low(self, metric: str) -> bool:
        return metric in self and self[metric].is_low

    def high(self, metric: str) -> bool:
        return metric in self and self[metric].is_high

    def good(self, metric: str) -> bool:
        return metric in self and self[metric].is_good

    @property
    def weight(self) -> float:
        return 1.0 if self.share is None else self.share


@dataclass(frozen=True)
class Evidence:
    gpu: Gpu | None
    subjects: list[Subject]
    words: str = ""  # the user's own, other than those that became measurements
    warnings: list[str] = field(default_factory=list)
