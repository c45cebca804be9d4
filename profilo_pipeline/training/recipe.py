"""Recipes: everything that decides what is trained, as validated YAML."""

from pathlib import Path
from typing import Annotated

import msgspec
from msgspec import Meta, Struct

from profilo_pipeline.errors import InputError

BUNDLED = Path(__file__).with_name("recipes")

Count = Annotated[int, Meta(gt=0)]
Positive = Annotated[float, Meta(gt=0)]


class _Strict(Struct, frozen=True, forbid_unknown_fields=True):
    """A misspelt key is an error, not a default."""


class PairCounts(_Strict, frozen=True):
    train: Count
    validation: Count


class ExampleCounts(PairCounts, frozen=True):
    gate: Count
    test: Count


class Lora(_Strict, frozen=True):
    rank: Count
    alpha: Positive


class Schedule(_Strict, frozen=True):
    epochs: Positive
    batch_size: Count
    learning_rate: Annotated[float, Meta(gt=0, lt=1)]


class DpoSchedule(Schedule, frozen=True):
    beta: Positive


class Recipe(_Strict, frozen=True):
    base_model: Annotated[str, Meta(min_length=1)]
    seed: Annotated[int, Meta(ge=0)]
    max_tokens: Count
    examples_per_label: ExampleCounts
    pairs_per_label: PairCounts
    lora: Lora
    sft: Schedule
    dpo: DpoSchedule


def load_recipe(name_or_path: str, base_model: str | None = None) -> Recipe:
    bundled = {file.stem: file for file in BUNDLED.glob("*.yaml")}
    file = bundled.get(name_or_path, Path(name_or_path))
    if not file.is_file():
        raise InputError(f"{name_or_path}: no such recipe; give a YAML file or one of: {', '.join(sorted(bundled))}")
    try:
        # Not strict, because YAML reads 2e-5 as a string.
        recipe = msgspec.yaml.decode(file.read_bytes(), type=Recipe, strict=False)
    except msgspec.DecodeError as error:
        raise InputError(f"{file}: {' '.join(str(error).split())}") from error
    model = base_model or recipe.base_model
    # A folder must still be found when the model is served from elsewhere.
    return msgspec.structs.replace(recipe, base_model=str(Path(model).resolve()) if Path(model).is_dir() else model)
