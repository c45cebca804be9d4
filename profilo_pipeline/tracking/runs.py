"""One parent run a pipeline run, with a child for each stage."""

import logging
import re
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass

from mlflow import MlflowClient
from mlflow.entities import Metric, Param

from profilo_pipeline.settings import Settings

EXPERIMENT = "profilo"
_PIPELINE_RUN_TAG = "pipeline_run_id"


def store_uri(settings: Settings) -> str:
    return f"sqlite:///{settings.open_home() / 'mlflow.db'}"


def connect(settings: Settings) -> MlflowClient:
    logging.getLogger("mlflow.store").setLevel(logging.WARNING)
    return MlflowClient(store_uri(settings), store_uri(settings))


@dataclass(frozen=True)
class Stage:
    """Whatever it logs goes to the parent too, so that comparing two parents compares two whole runs."""

    client: MlflowClient
    run_id: str
    parent_id: str
    url: str

    def log_params(self, params: Mapping[str, object]) -> None:
        for run_id in (self.run_id, self.parent_id):
            self.client.log_batch(run_id, params=[Param(name, str(value)) for name, value in params.items()])

    def log_metrics(self, metrics: Mapping[str, float], step: int = 0) -> None:
        now = int(time.time() * 1000)
        batch = [Metric(re.sub(r"[^\w./-]", "_", name), value, now, step) for name, value in metrics.items()]
        for run_id in (self.run_id, self.parent_id):
            self.client.log_batch(run_id, metrics=batch)


class Tracker:
    def __init__(self, settings: Settings) -> None:
        self.client = connect(settings)
        self._ui = settings.url("mlflow")
        experiment = self.client.get_experiment_by_name(EXPERIMENT)
        artifacts = (settings.home / "mlflow-artifacts").as_uri()
        self._experiment_id: str = (
            experiment.experiment_id
            if experiment
            else self.client.create_experiment(
                EXPERIMENT, artifacts, {"mlflow.experimentKind": "custom_model_development"}
            )
        )

    def run_url(self, run_id: str) -> str:
        return f"{self._ui}/#/experiments/{self._experiment_id}/runs/{run_id}"

    @contextmanager
    def stage(self, pipeline_run_id: str, name: str) -> Iterator[Stage]:
        """Any stage may be a pipeline run's last, so each leaves the parent ended, with its own status."""
        parent_id = self._parent(pipeline_run_id)
        run_id = self.client.create_run(
            self._experiment_id, tags={"mlflow.parentRunId": parent_id}, run_name=name
        ).info.run_id
        status = "FAILED"
        try:
            yield Stage(self.client, run_id, parent_id, self.run_url(run_id))
            status = "FINISHED"
        finally:
            for each in (run_id, parent_id):
                self.client.set_terminated(each, status)

    def _parent(self, pipeline_run_id: str) -> str:
        found = self.client.search_runs([self._experiment_id], f"tags.{_PIPELINE_RUN_TAG} = '{pipeline_run_id}'")
        if found:
            self.client.update_run(found[0].info.run_id, "RUNNING")
            return found[0].info.run_id
        tags = {_PIPELINE_RUN_TAG: pipeline_run_id}
        return self.client.create_run(
            self._experiment_id, tags=tags, run_name=f"pipeline {pipeline_run_id[:8]}"
        ).info.run_id
