"""Whole models with an adapter merged in, for a server that cannot load adapters. Each is as large as its base."""

import shutil
from pathlib import Path

from profilo_pipeline.settings import SERVED_MODEL_NAME
from profilo_pipeline.storage import finished, new_folder
from profilo_pipeline.training.adapters import record_of


def merged_model(adapter: Path, home: Path) -> Path:
    folder = home / "merged" / adapter.name / SERVED_MODEL_NAME
    if not folder.exists():
        # Here, so that a rollback behind vLLM does not wait for torch.
        from profilo_pipeline.training.models import load_adapted, load_tokenizer

        with new_folder(folder) as draft:
            load_adapted(adapter).merge_and_unload().save_pretrained(draft)
            load_tokenizer(record_of(adapter).base_model).save_pretrained(draft)
    return folder


def prune_merged(home: Path, keep: Path | None) -> None:
    """Any of them can be made again from its adapter."""
    for folder in finished(home / "merged"):
        if keep is None or folder != keep.parent:
            shutil.rmtree(folder)
