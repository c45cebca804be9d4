"""Adapters as versions of one registered model. The alias `champion` decides which is served."""

from collections.abc import Mapping
from pathlib import Path

from mlflow import MlflowClient
from mlflow.entities.model_registry import ModelVersion

from profilo_pipeline.errors import ProfiloError
from profilo_pipeline.settings import SERVED_MODEL_NAME
from profilo_pipeline.tracking.runs import Stage

CHAMPION = "champion"
_KEY_TAG = "adapter"


def find_version(client: MlflowClient, adapter_key: str) -> ModelVersion | None:
    found = client.search_model_versions(f"name = '{SERVED_MODEL_NAME}' and tags.{_KEY_TAG} = '{adapter_key}'")
    return found[0] if found else None


def register(stage: Stage, adapter: Path, lineage: Mapping[str, str]) -> ModelVersion:
    """An adapter that is reused keeps the version that it has."""
    client = stage.client
    if version := find_version(client, adapter.name):
        return version
    if not _is_registered(client):
        client.create_registered_model(SERVED_MODEL_NAME, description="LoRA adapters that diagnose GPU profiles")
    client.log_artifacts(stage.run_id, str(adapter), "adapter")
    source = f"{client.get_run(stage.run_id).info.artifact_uri}/adapter"
    return client.create_model_version(SERVED_MODEL_NAME, source, stage.run_id, {_KEY_TAG: adapter.name, **lineage})


def adapter_key(version: ModelVersion) -> str:
    return version.tags[_KEY_TAG]


def champion(client: MlflowClient) -> ModelVersion | None:
    aliases = client.get_registered_model(SERVED_MODEL_NAME).aliases if _is_registered(client) else {}
    return client.get_model_version(SERVED_MODEL_NAME, str(aliases[CHAMPION])) if CHAMPION in aliases else None


def promote(client: MlflowClient, adapter_key: str, reason: str) -> None:
    found = find_version(client, adapter_key)
    if found is None:
        raise ProfiloError(f"adapter {adapter_key} is not registered in MLflow; materialize the adapters again")
    client.set_model_version_tag(SERVED_MODEL_NAME, str(found.version), "gate", reason)
    client.set_registered_model_alias(SERVED_MODEL_NAME, CHAMPION, str(found.version))


def _is_registered(client: MlflowClient) -> bool:
    return bool(client.search_registered_models(f"name = '{SERVED_MODEL_NAME}'"))
