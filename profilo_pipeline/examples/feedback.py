"""What users say the true cause of a profile was. One file a profile, so the latest word stands."""

import msgspec

from profilo_pipeline.settings import Settings
from profilo_pipeline.storage import finished, read_record, write_record


class Feedback(msgspec.Struct, frozen=True):
    profile_id: str
    bottleneck: str


def record_cause(settings: Settings, profile_id: str, bottleneck: str) -> None:
    write_record(settings.open_home() / "feedback" / f"{profile_id}.json", Feedback(profile_id, bottleneck))


def stated_causes(settings: Settings) -> dict[str, str]:
    records = (read_record(file, Feedback) for file in finished(settings.home / "feedback", "*.json"))
    return {record.profile_id: record.bottleneck for record in records}
