"""The benchmark."""

from typing import Any

import dagster as dg
import polars as pl

from profilo_pipeline.assets import metadata
from profilo_pipeline.evaluation import questions, scores
from profilo_pipeline.resources import ComputeResource, LakeResource, MlflowResource

GROUP = "release"


@dg.asset(group_name=GROUP, kinds={"mlflow"})
def benchmark_scores(
    context: dg.AssetExecutionContext,
    lake: LakeResource,
    compute: ComputeResource,
    mlflow: MlflowResource,
    sft_splits: str,
    sft_adapter: str,
    dpo_adapter: str,
) -> dg.Output[dict[str, Any]]:
    """Rules, base model, SFT and DPO on the same held-out examples and cases."""
    from profilo_pipeline.evaluation.benchmark import run_benchmark

    adapters = {"sft": sft_adapter, "dpo": dpo_adapter}
    asked = questions.held_out(lake.datasets.load(sft_splits), lake.profiles) + questions.from_cases(lake.cases())
    with mlflow.tracker().stage(context.run.run_id, "benchmark") as stage:
        folders = {engine: compute.adapter(key) for engine, key in adapters.items()}
        answers = run_benchmark(asked, folders, compute.settings.home / "replies", context.log.info)
        counted = scores.count(answers)
        stage.log_params({"benchmark/dataset_hash": sft_splits})
        stage.log_metrics(scores.as_metrics(counted))
        stage.client.log_table(stage.run_id, answers.to_dict(as_series=False), "answers.json")
    shown = {"scores": dg.MetadataValue.md(scores.table(counted)), "mlflow_run": dg.MetadataValue.url(stage.url)}
    mistakes = metadata.table(answers.filter(pl.col("outcome") != "right", pl.col("engine") != "base").head(50))
    return dg.Output(
        {"adapters": adapters, "scores": counted},
        metadata={**shown, "dagster/row_count": len(asked), "mistakes": mistakes},
    )
