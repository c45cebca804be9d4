"""The definitions, and running the whole graph in this process."""

import sys
import uuid
from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from importlib import import_module
from pkgutil import iter_modules
from typing import Any

import dagster as dg

from profilo_pipeline import assets
from profilo_pipeline.assets.jobs import pipeline_job
from profilo_pipeline.assets.progress import terminal_progress
from profilo_pipeline.assets.sensors import failure_causes
from profilo_pipeline.evaluation.scores import Score
from profilo_pipeline.resources import ComputeResource, LakeResource, MlflowResource, ModelServerResource
from profilo_pipeline.resources.instance import open_instance
from profilo_pipeline.resources.run_inputs import run_inputs
from profilo_pipeline.resources.turns import FROM_COMMAND_TAG
from profilo_pipeline.settings import Settings
from profilo_pipeline.storage import full_disk_explained
from profilo_pipeline.tracking import webhook


def build_definitions(
    resources: Mapping[str, Any] | None = None, loggers: Mapping[str, Any] | None = None
) -> dg.Definitions:
    """Every asset, check, job, schedule and sensor at the top level of a module in this folder."""
    modules = [import_module(f"{assets.__name__}.{module.name}") for module in iter_modules(assets.__path__)]
    defaults = {
        "lake": LakeResource(),
        "mlflow": MlflowResource(),
        "compute": ComputeResource(),
        "model_server": ModelServerResource(),
        "run_inputs": run_inputs,
    }
    found = {id(value): value for module in modules for value in vars(module).values()}.values()
    return dg.Definitions(
        assets=dg.load_assets_from_modules(modules),
        asset_checks=dg.load_asset_checks_from_modules(modules),
        jobs=[each for each in found if isinstance(each, dg.JobDefinition | type(pipeline_job))],
        schedules=[each for each in found if isinstance(each, dg.ScheduleDefinition)],
        sensors=[each for each in found if isinstance(each, dg.SensorDefinition)],
        resources={**defaults, **(resources or {})},
        loggers=loggers,
        # A process for each asset would import torch and TRL again each time, at ten seconds apiece.
        executor=dg.in_process_executor,
    )


@dataclass(frozen=True)
class Outcome:
    scores: list[Score]
    deployed_version: str | None
    failures: list[str]


def run_pipeline(settings: Settings, resources: Mapping[str, Any]) -> Outcome:
    """Recorded in the same Dagster instance as runs from the UI."""
    job = build_definitions(resources, {"progress": terminal_progress}).resolve_job_def(pipeline_job.name)
    run_id = str(uuid.uuid4())

    def report(cause: str) -> None:
        webhook.report_failure(settings, job.name, run_id, cause, partial(print, file=sys.stderr))

    try:
        with full_disk_explained(settings.home), open_instance(settings) as instance:
            result = job.execute_in_process(
                {"loggers": {"progress": {}}},
                instance,
                raise_on_error=False,
                run_id=run_id,
                tags={FROM_COMMAND_TAG: "true"},
            )
            failures = [] if result.success else failure_causes(instance, run_id)
    except Exception as error:
        # Dagster itself failed, as when its disk is full or its database is down.
        report(str(error))
        raise
    if failures:
        report("; ".join(failures))
    done = {event.step_key for event in result.get_step_success_events()}
    return Outcome(
        scores=result.output_for_node("benchmark_scores")["scores"] if "benchmark_scores" in done else [],
        deployed_version=result.output_for_node("deployment") if "deployment" in done else None,
        failures=failures,
    )
