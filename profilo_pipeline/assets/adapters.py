"""The SFT and DPO adapters."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import dagster as dg
from msgspec.structs import asdict

from profilo_pipeline.resources import ComputeResource, LakeResource, MlflowResource
from profilo_pipeline.storage import fingerprint
from profilo_pipeline.training.adapters import Metrics, OnMetrics, record_of, train_once

GROUP = "training"


@dg.asset(group_name=GROUP, kinds={"huggingface", "mlflow"})
def sft_adapter(
    context: dg.AssetExecutionContext,
    lake: LakeResource,
    compute: ComputeResource,
    mlflow: MlflowResource,
    sft_splits: str,
) -> dg.Output[str]:
    """A LoRA adapter, trained with loss on the answer alone."""
    from profilo_pipeline.training.trainers import train_sft

    recipe = compute.load_recipe()
    shared = {"base_model": recipe.base_model, "seed": recipe.seed, "max_tokens": recipe.max_tokens}
    own = {
        "dataset_hash": sft_splits,
        **asdict(recipe.sft),
        "lora_rank": recipe.lora.rank,
        "lora_alpha": recipe.lora.alpha,
    }
    return _train(
        context, compute, mlflow, "sft", shared, own, partial(train_sft, recipe, lake.datasets.folder(sft_splits))
    )


@dg.asset(group_name=GROUP, kinds={"huggingface", "mlflow"})
def dpo_adapter(
    context: dg.AssetExecutionContext,
    lake: LakeResource,
    compute: ComputeResource,
    mlflow: MlflowResource,
    sft_adapter: str,
    dpo_splits: str,
) -> dg.Output[str]:
    """The SFT adapter after DPO, with itself as the reference."""
    from profilo_pipeline.training.trainers import train_dpo

    recipe, start = compute.load_recipe(), compute.adapter(sft_adapter)
    shared = {"base_model": record_of(start).base_model, "seed": recipe.seed, "max_tokens": recipe.max_tokens}
    own = {"dataset_hash": dpo_splits, "from_adapter": sft_adapter, **asdict(recipe.dpo)}
    return _train(
        context,
        compute,
        mlflow,
        "dpo",
        shared,
        own,
        partial(train_dpo, recipe, start, lake.datasets.folder(dpo_splits)),
    )


def _train(
    context: dg.AssetExecutionContext,
    compute: ComputeResource,
    mlflow: MlflowResource,
    name: str,
    shared: dict,
    own: dict,
    train: Callable[[Path, OnMetrics], None],
) -> dg.Output[str]:
    """The parameters that are logged are also the adapter's key: equal parameters, and it is reused."""
    from profilo_pipeline.tracking.registry import register

    adapter = compute.adapter(fingerprint(name, shared, own))
    reused = adapter.exists()
    context.log.info(f"reusing adapter {adapter.name}: its inputs have not changed" if reused else f"training {name}")
    latest: Metrics = {}
    with mlflow.tracker().stage(context.run.run_id, name) as stage:

        def on_metrics(step: int, metrics: Metrics) -> None:
            latest.update(metrics)
            stage.log_metrics({f"{name}/{metric}": value for metric, value in metrics.items()}, step)
            if "loss" in metrics and not reused:
                context.log.info(f"{name} {metrics['progress']:4.0%}  loss {metrics['loss']:.3f}")

        stage.log_params({"recipe": compute.recipe_name, **shared, f"{name}/reused": reused})
        stage.log_params({f"{name}/{parameter}": value for parameter, value in own.items()})
        train_once(adapter, shared["base_model"], compute.load_recipe().answers, train, on_metrics)
        version = register(
            stage, adapter, {"stage": name, "recipe": compute.recipe_name, "dataset_hash": own["dataset_hash"]}
        )
    return dg.Output(
        adapter.name,
        metadata={
            "mlflow_run": dg.MetadataValue.url(stage.url),
            "model_version": int(version.version),
            "base_model": shared["base_model"],
            "reused": reused,
            "path": dg.MetadataValue.path(adapter),
            **{metric: latest[metric] for metric in ("train_loss", "eval_loss", "train_runtime") if metric in latest},
        },
    )
