"""Dagster resources. Torch and MLflow are imported where they are used, so that the code location loads quickly."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from pydantic import Field

from profilo_pipeline.examples.cases import Case, load_cases
from profilo_pipeline.examples.store import DatasetStore
from profilo_pipeline.profiles.lake import Ingested, Lake
from profilo_pipeline.profiles.reading import find_runs, sources_at
from profilo_pipeline.prompting.answer import Answer
from profilo_pipeline.resources.compute import ComputeResource
from profilo_pipeline.resources.home import AtHome
from profilo_pipeline.serving.deployment import Deployment
from profilo_pipeline.serving.rollout import roll_out
from profilo_pipeline.storage import finished

if TYPE_CHECKING:
    from profilo_pipeline.tracking.runs import Tracker

__all__ = ["ComputeResource", "LakeResource", "MlflowResource", "ModelServerResource"]


class LakeResource(AtHome):
    """The Parquet lake, and the datasets that are built from it."""

    profile_paths: list[str] = Field(
        default=[], description="Files and folders to ingest, besides the home folder's inbox."
    )
    case_files: list[str] = Field(
        default=[], description="JSONL files of labelled cases: scored, and never trained on."
    )
    example_files: list[str] = Field(
        default=[], description="JSONL files of labelled examples to train on, besides the home folder's examples/."
    )

    @property
    def profiles(self) -> Lake:
        return Lake(self.settings)

    @property
    def datasets(self) -> DatasetStore:
        return DatasetStore(self.settings)

    def paths_to_ingest(self) -> list[Path]:
        inbox = self.settings.open_home() / "inbox"
        inbox.mkdir(exist_ok=True)
        return [inbox, *map(Path, self.profile_paths)]

    def ingest(self, log: Callable[[str], object]) -> Ingested:
        return self.profiles.ingest(find_runs(sources_at(self.paths_to_ingest())), log)

    def all_example_files(self) -> list[Path]:
        return [*finished(self.settings.home / "examples", "*.jsonl"), *map(Path, self.example_files)]

    def cases(self) -> dict[str, list[Case]]:
        return load_cases(self.case_files)


class MlflowResource(AtHome):
    """Runs and model versions, in SQLite under the home folder."""

    def tracker(self) -> "Tracker":
        from profilo_pipeline.tracking.runs import Tracker

        return Tracker(self.settings)

    def champion_adapter(self) -> str | None:
        """Its key."""
        from profilo_pipeline.tracking import registry

        champion = registry.champion(self.tracker().client)
        return registry.adapter_key(champion) if champion else None


class ModelServerResource(AtHome):
    """The server of `profilo up` if that is running, and otherwise a temporary one."""

    start_timeout_s: int = Field(default=900, description="How long the server may take to load the model.")

    def deploy(self, deployment: Deployment) -> Answer:
        return roll_out(deployment, self.settings, self.start_timeout_s)
