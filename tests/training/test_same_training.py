"""The faster pass, the weighted loss and more processes all train what plain TRL trains."""

import math
from pathlib import Path

import pytest
import tiny_model
import torch
from training_jobs import curve, distance, run, small_job, without_a_gpu
from transformers import set_seed
from trl import SFTConfig, SFTTrainer

from profilo_pipeline import InputError
from profilo_pipeline.training import models, trainers
from profilo_pipeline.training.packing import Pack
from profilo_pipeline.training.weighted_sft import ending_at_names, name_tokens

pytestmark = without_a_gpu


@pytest.mark.parametrize(("model_type", "first_layer"), [("llama", 0), ("llama", 1), ("qwen2", 0)])
def test_sft_equals_plain_trl(model_type, first_layer, settings):
    recipe = tiny_model.build(Path("model"), model_type, pretrained=False)
    job = small_job(recipe, settings.home, "sft", f"lora.first_layer={first_layer}")
    weights, history = run(job)
    assert {int(name.split(".")[4]) for name in weights} == set(range(first_layer, 2))
    set_seed(job.recipe.seed)
    plain = SFTTrainer(
        models.load_base(job.recipe.base_model),
        SFTConfig(**trainers.trainer_arguments(job, 1)),
        peft_config=trainers.lora_config(job.recipe),
        **trainers.trainer_data(job),
    )
    plain.train()
    assert curve(history) == pytest.approx(curve(enumerate(plain.state.log_history)), rel=1e-4)
    expected = {name.replace(".default", ""): each.detach() for name, each in plain.model.named_parameters()}
    assert distance(weights, {name: expected[name] for name in weights}) < 1e-3


def test_a_first_layer_that_the_model_lacks_is_refused(tiny_recipe, settings):
    with pytest.raises(InputError, match=r"lora\.first_layer: .* has only the layers 0 to 1"):
        run(small_job(tiny_recipe, settings.home, "sft", "lora.first_layer=2"))


@pytest.mark.parametrize("first_layer", [0, 1])
def test_dpo_equals_plain_trl(first_layer, tiny_recipe, settings, monkeypatch):
    job = small_job(tiny_recipe, settings.home, "dpo", f"lora.first_layer={first_layer}")
    weights, history = run(job)
    monkeypatch.setattr(trainers, "speed_up", lambda model: None)
    plain_weights, plain_history = run(job, key="plain")
    assert curve(history)[0] == pytest.approx(math.log(2), abs=1e-4)
    for metric in ("loss", "rewards/margins", "mean_token_accuracy", "eval_loss"):
        assert curve(history, metric) == pytest.approx(curve(plain_history, metric), abs=1e-3)
    assert distance(weights, plain_weights) < 1e-3
    # Only TRL's own pass gives the entropy, so the two runs did take different ones.
    assert curve(plain_history, "entropy")
    assert not curve(history, "entropy")


def test_a_shared_start_is_packed_once():
    pack = Pack([[1, 2, 3], [1, 2, 4, 3], [2, 2], [1, 2]])
    assert pack.tokens == [1, 2, 3, 4, 3, 2, 2]
    assert pack.paths == [[0, 1, 2], [0, 1, 3, 4], [5, 6], [0, 1]]


def test_the_label_weight_falls_on_the_name_alone(tiny_recipe, settings):
    trainer = trainers.build_trainer(small_job(tiny_recipe, settings.home, "sft", "sft.label_weight=5"), 1)
    batch = next(iter(trainer.get_train_dataloader()))
    labels, tokenizer = batch["labels"][:, 1:], trainer.processing_class
    in_name, in_answer = name_tokens(tokenizer, labels), labels != -100
    for row, name, answer in zip(labels, in_name, in_answer, strict=True):
        assert tokenizer.decode(row[answer]).startswith(f'{{"bottleneck":"{tokenizer.decode(row[name])}",')
    with torch.no_grad():
        losses = -trainer.model(**batch).log_probs
        expected = (losses.sum() + 4 * losses[in_name].sum()) / (in_answer.sum() + 4 * in_name.sum())
        assert trainer.compute_loss(trainer.model, batch) == pytest.approx(expected)


@pytest.mark.full
@pytest.mark.parametrize("stage", ["sft", "dpo"])
def test_two_processes_train_what_one_does(stage, tiny_recipe, settings):
    job = small_job(tiny_recipe, settings.home, stage)
    weights, history = run(job, processes=1)
    shared_weights, shared_history = run(job, key="two", processes=2)
    assert curve(shared_history) == pytest.approx(curve(history), abs=1e-3)
    assert distance(weights, shared_weights) < 1e-3


def test_an_answer_that_is_cut_keeps_its_loss_up_to_the_end_of_the_name():
    labels, in_name = torch.tensor([[-100, 5, 6, 7, 8, 9]] * 400), torch.tensor([[0, 0, 1, 1, 0, 0]] * 400).bool()
    torch.manual_seed(0)
    rows, counts = ending_at_names(labels, in_name, 0.25).unique(dim=0, return_counts=True)
    assert rows.tolist() == [[-100, 5, 6, 7, -100, -100], [-100, 5, 6, 7, 8, 9]]
    assert 70 < counts[1] < 130
