"""The whole graph as one job, and running it in this process."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import dagster as dg

from profilo_pipeline.assets import adapters, benchmark, checks, datasets, profiles, release
from profilo_pipeline.assets.progress import terminal_progress
from profilo_pipeline.evaluation.scores import Score
from profilo_pipeline.resources import ComputeResource, LakeResource, MlflowResource, ModelServerResource
from profilo_pipeline.resources.instance import dagster_home
from profilo_pipeline.settings import Settings

JOB = "pipeline"


def build_definitions(
    resources: Mapping[str, Any] | None = None, loggers: Mapping[str, Any] | None = None
) -> dg.Definitions:
    defaults = {
        "lake": LakeResource(),
        "mlflow": MlflowResource(),
        "compute": ComputeResource(),
        "model_server": ModelServerResource(),
    }
    return dg.Definitions(
        assets=dg.load_assets_from_modules([profiles, datasets, adapters, benchmark, release]),
        asset_checks=[checks.sft_checks, checks.dpo_checks],
        jobs=[dg.define_asset_job(JOB, description="From profiles to a trained, benchmarked and deployed model.")],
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
    job = build_definitions(resources, {"progress": terminal_progress}).resolve_job_def(JOB)
    with dg.DagsterInstance.from_config(str(dagster_home(settings))) as instance:
        result = job.execute_in_process({"loggers": {"progress": {}}}, instance, raise_on_error=False)
    done = {event.step_key for event in result.get_step_success_events()}
    failures = [
        f"{check.asset_key.to_user_string()}: {check.description}"
        for check in result.get_asset_check_evaluations()
        if not check.passed
    ]
    return Outcome(
        scores=result.output_for_node("benchmark_scores")["scores"] if "benchmark_scores" in done else [],
        deployed_version=result.output_for_node("deployment") if "deployment" in done else None,
        failures=failures or [_cause(event) for event in result.get_step_failure_events()],
    )


def _cause(event: dg.DagsterEvent) -> str:
    error = event.step_failure_data.error
    cause = error and (error.cause or error)
    message = cause.message.strip().removeprefix("profilo_pipeline.errors.") if cause else ""
    return f"{event.step_key}: {message}"
