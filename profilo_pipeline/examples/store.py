"""Datasets on disk, named by their content: `datasets/<hash>/examples.parquet`, and the chat JSONL that TRL reads."""

from pathlib import Path
from typing import Any

import msgspec
import polars as pl

from profilo_pipeline.errors import ProfiloError
from profilo_pipeline.prompting.prompt import as_messages
from profilo_pipeline.settings import Settings
from profilo_pipeline.storage import fingerprint, new_folder


def chat_rows(examples: pl.DataFrame) -> list[dict[str, Any]]:
    columns = {"chosen": "answer", "rejected": "rejected"} if "rejected" in examples else {"completion": "answer"}
    return [
        {"prompt": as_messages(row["prompt"])}
        | {field: [{"role": "assistant", "content": row[column]}] for field, column in columns.items()}
        for row in examples.iter_rows(named=True)
    ]


class DatasetStore:
    def __init__(self, settings: Settings) -> None:
        self._root = settings.open_home() / "datasets"

    def save(self, examples: pl.DataFrame) -> str:
        key = fingerprint(examples.rows(), chat_rows(examples))
        if not self.folder(key).exists():
            with new_folder(self.folder(key)) as draft:
                examples.write_parquet(draft / "examples.parquet")
                for (split,), rows in examples.partition_by("split", as_dict=True).items():
                    (draft / f"{split}.jsonl").write_bytes(msgspec.json.Encoder().encode_lines(chat_rows(rows)))
        return key

    def load(self, key: str) -> pl.DataFrame:
        if not self.folder(key).exists():
            raise ProfiloError(f"{self.folder(key)}: the dataset is gone; materialize the assets upstream again")
        return pl.read_parquet(self.folder(key) / "examples.parquet", glob=False)

    def folder(self, key: str) -> Path:
        return self._root / key
