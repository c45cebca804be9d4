"""One user's comparison, as it lives in their session."""

from dataclasses import dataclass

from profilo_pipeline.dashboard import library
from profilo_pipeline.dashboard.inputs import Input
from profilo_pipeline.diagnosis.comparison import Comparison, compare_profiles
from profilo_pipeline.serving.engine import Consultation
from profilo_pipeline.settings import Settings


@dataclass(frozen=True)
class Pair:
    before: Input
    after: Input
    gpu: str | None
    comparison: Comparison

    @classmethod
    def of(cls, before: Input, after: Input, gpu: str | None) -> "Pair":
        return cls(before, after, gpu, compare_profiles(before.profile, after.profile, gpu))

    @property
    def cured(self) -> str | None:
        """The leading bottleneck, if it went away and the run got faster."""
        first = next(iter(self.comparison.findings), None)
        faster = (self.comparison.speedup or 0) > 1
        return first.bottleneck if first and first.status == "gone" and faster and not self.before.made_up else None

    def confirm(self, settings: Settings, cause: str) -> None:
        report = Consultation(self.before.profile, "rules", self.gpu).by_rules
        library.give_feedback(settings, self.before, self.gpu, report, cause, self.comparison.speedup)
