"""What is known of a profile's true cause. One file a profile, so the latest word stands."""

from typing import Literal

import msgspec

from profilo_pipeline.settings import Settings
from profilo_pipeline.storage import finished, read_record, write_record


class Feedback(msgspec.Struct, frozen=True):
    profile_id: str
    bottleneck: str  # the true cause
    said: str | None = None  # what Profilo had named; where it differs, it is the rejected side of a preference pair
    measured_speedup: float | None = None  # of the whole run, after the fix
    origin: Literal["feedback", "pair"] = "feedback"  # a user's word, or a workload that was run with a planted fault


def record_feedback(settings: Settings, feedback: Feedback) -> None:
    write_record(settings.open_home() / "feedback" / f"{feedback.profile_id}.json", feedback)


def all_feedback(settings: Settings) -> dict[str, Feedback]:
    """By profile."""
    records = (read_record(file, Feedback) for file in finished(settings.home / "feedback", "*.json"))
    return {record.profile_id: record for record in records}
