"""Dagster resources. Torch and MLflow are imported where they are used, so that the code location loads quickly."""

from pathlib import Path
from typing import TYPE_CHECKING

import dagster as dg
from pydantic import Field

from profilo_pipeline.examples.cases import Case, load_cases
from profilo_pipeline.examples.store import DatasetStore
from profilo_pipeline.profiles.lake import Lake
from profilo_pipeline.prompting.answer import Answer
from profilo_pipeline.serving.deployment import Deployment
from profilo_pipeline.serving.rollout import roll_out
from profilo_pipeline.settings import Settings
from profilo_pipeline.training.recipe import Recipe, load_recipe

if TYPE_CHECKING:
    from profilo_pipeline.tracking.runs import Tracker


class _AtHome(dg.ConfigurableResource):
    """Where things are is for the environment to say, so that the pipeline and `profilo diagnose` always agree."""

    @property
    def settings(self) -> Settings:
        return Settings.load()


class LakeResource(_AtHome):
    """The Parquet lake, and the datasets that are built from it."""

    profile_paths: list[str] = Field(
        default=[], description="Files and folders to ingest, besides the home folder's inbox."
    )
    case_files: list[str] = Field(
        default=[], description="JSONL files of labelled cases: scored, and never trained on."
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

    def cases(self) -> dict[str, list[Case]]:
        return load_cases(self.case_files)


class MlflowResource(_AtHome):
    """Runs and model versions, in SQLite under the home folder."""

    def tracker(self) -> "Tracker":
        from profilo_pipeline.tracking.runs import Tracker

        return Tracker(self.settings)


class ComputeResource(_AtHome):
    """What is trained. The device is detected."""

    recipe: str | None = Field(default=None, description="A bundled recipe or a YAML file. Overrides PROFILO_RECIPE.")
    base_model: str | None = Field(default=None, description="Overrides BASE_MODEL and the recipe.")

    @property
    def recipe_name(self) -> str:
        return self.recipe or self.settings.recipe

    def load_recipe(self) -> Recipe:
        return load_recipe(self.recipe_name, self.base_model or self.settings.base_model)

    def adapter(self, key: str) -> Path:
        return self.settings.open_home() / "adapters" / key


class ModelServerResource(_AtHome):
    """The server of `profilo up` if that is running, and otherwise a temporary one."""

    start_timeout_s: int = Field(default=900, description="How long the server may take to load the model.")

    def deploy(self, deployment: Deployment) -> Answer:
        return roll_out(deployment, self.settings, self.start_timeout_s)
