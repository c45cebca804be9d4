"""SFT and DPO. Both read `train.jsonl` and `validation.jsonl` from a folder, and write an adapter to another."""

import json
import math
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import datasets
from peft import LoraConfig
from transformers import PrinterCallback, TrainerCallback, set_seed
from trl import DPOConfig, DPOTrainer, SFTConfig, SFTTrainer

from profilo_pipeline.errors import ProfiloError
from profilo_pipeline.training import models
from profilo_pipeline.training.adapters import OnMetrics
from profilo_pipeline.training.recipe import Recipe, Schedule

POINTS_ON_A_CURVE = 20


def train_sft(recipe: Recipe, splits: Path, out: Path, on_metrics: OnMetrics) -> None:
    def trainer(arguments: dict[str, Any], **common: Any) -> Any:
        lora = LoraConfig(
            r=recipe.lora.rank, lora_alpha=recipe.lora.alpha, target_modules="all-linear", task_type="CAUSAL_LM"
        )
        config = SFTConfig(**arguments, completion_only_loss=True)
        return SFTTrainer(models.load_base(recipe.base_model), config, peft_config=lora, **common)

    _train(trainer, recipe, recipe.sft, splits, out, on_metrics)


def train_dpo(recipe: Recipe, sft_adapter: Path, splits: Path, out: Path, on_metrics: OnMetrics) -> None:
    def trainer(arguments: dict[str, Any], **common: Any) -> Any:
        # Given a trained adapter and no peft_config, TRL keeps a frozen copy of that adapter as the reference.
        model = models.load_adapted(sft_adapter, trainable=True)
        return DPOTrainer(model, args=DPOConfig(**arguments, beta=recipe.dpo.beta), **common)

    _train(trainer, recipe, recipe.dpo, splits, out, on_metrics)


def _train(
    build: Callable[..., Any], recipe: Recipe, schedule: Schedule, splits: Path, out: Path, on_metrics: OnMetrics
) -> None:
    set_seed(recipe.seed)
    datasets.disable_progress_bars()
    with tempfile.TemporaryDirectory() as scratch:
        trainer = build(
            _arguments(recipe, schedule) | {"output_dir": scratch},
            train_dataset=_dataset(splits / "train.jsonl"),
            eval_dataset=_dataset(splits / "validation.jsonl"),
            processing_class=models.load_tokenizer(recipe.base_model),
            callbacks=[_Reporter(on_metrics)],
        )
        trainer.remove_callback(PrinterCallback)
        trainer.train()
        trainer.evaluate()
    trainer.model.save_pretrained(out, selected_adapters=["default"])


def _arguments(recipe: Recipe, schedule: Schedule) -> dict[str, Any]:
    return {
        "seed": recipe.seed,
        "max_length": recipe.max_tokens,
        "num_train_epochs": schedule.epochs,
        "per_device_train_batch_size": schedule.batch_size,
        "learning_rate": schedule.learning_rate,
        "warmup_steps": 0.05,
        "bf16": models.uses_bf16(),
        "use_cpu": not models.on_gpu(),
        "dataloader_pin_memory": models.on_gpu(),
        # Recomputing activations takes 40% off the speed, and examples this short fit without it.
        "activation_checkpointing": False,
        "logging_steps": 1 / POINTS_ON_A_CURVE,
        "logging_first_step": True,
        "logging_nan_inf_filter": False,
        "save_strategy": "no",
        "report_to": [],
        "disable_tqdm": True,
    }


def _dataset(file: Path) -> Any:
    return datasets.Dataset.from_list([json.loads(line) for line in file.read_bytes().splitlines()])


class _Reporter(TrainerCallback):
    def __init__(self, on_metrics: OnMetrics) -> None:
        self._on_metrics = on_metrics

    def on_log(self, args: Any, state: Any, control: Any, logs: dict[str, Any], **_: Any) -> None:
        if not math.isfinite(logs.get("loss", 0)):
            raise ProfiloError(
                f"the loss is {logs['loss']} at step {state.global_step}; lower the recipe's learning rate"
            )
        metrics = {name: float(value) for name, value in logs.items() if math.isfinite(value)}
        self._on_metrics(state.global_step, metrics | {"progress": state.global_step / state.max_steps})
