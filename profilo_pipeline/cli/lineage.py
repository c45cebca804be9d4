"""`profilo lineage`."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import click
import msgspec

from profilo_pipeline.diagnosis.rendering.wording import printable
from profilo_pipeline.errors import ProfiloError
from profilo_pipeline.serving.deployment import Deployment
from profilo_pipeline.settings import Settings

if TYPE_CHECKING:
    from profilo_pipeline.tracking.lineage import Step


@click.command()
@click.argument("version", required=False, type=click.IntRange(min=1))
@click.option("--json", "as_json", is_flag=True, help="Print JSON, with every training parameter.")
def lineage(version: int | None, as_json: bool) -> None:
    """Trace a model version, by default the served one, to its runs, recipe, datasets and source profiles."""
    # Here, so that `profilo --help` does not wait for MLflow.
    from profilo_pipeline.tracking.lineage import trace
    from profilo_pipeline.tracking.runs import Tracker

    settings = Settings.load()
    tracker = Tracker(settings)
    if version is None:
        served = Deployment.load(settings)
        if served is None:
            raise ProfiloError("no model is deployed; give a version, or train one with `profilo run`")
        version = int(served.model_version)
    steps = trace(settings, tracker, str(version))
    if as_json:
        click.echo(msgspec.json.format(msgspec.json.encode(steps)))
    else:
        click.echo("\nstarted from\n".join("\n".join(map(printable, _lines(step))) for step in steps))


def _lines(step: "Step") -> Iterator[str]:
    yield f"Version {step.model_version} ({step.stage}, adapter {step.adapter})"
    rows = ", ".join(f"{count} {name}" for name, count in step.rows.items()) if step.rows else "pruned"
    facts = {
        "gate": step.gate or "not judged",
        "MLflow run": f"{step.mlflow_run} {step.mlflow_url}",
        "recipe": step.recipe,
        "base model": step.parameters.get("base_model"),
        "dataset": f"{step.dataset_hash} ({rows})",
    }
    yield from (f"  {name:<12}{value}" for name, value in facts.items())
    for source in step.source_profiles or []:
        files = ", ".join(source.files) if source.files is not None else "since deleted from the lake"
        yield f"  {'profile':<12}{source.profile_id} ({', '.join(source.splits)}): {files}"
