from pathlib import Path

import pytest
from command import profilo

from profilo_pipeline import InputError
from profilo_pipeline.resources import ComputeResource
from profilo_pipeline.training.launch import process_count
from profilo_pipeline.training.recipe import BUNDLED, load_recipe


def test_the_default_recipe_and_its_override(monkeypatch):
    assert ComputeResource().load_recipe().base_model == "HuggingFaceTB/SmolLM2-135M-Instruct"
    monkeypatch.setenv("BASE_MODEL", "org/other")
    assert ComputeResource().load_recipe().base_model == "org/other"


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("rank:", "rnak:", "unknown field `rnak`"),
        ("seed: 0", "seed: -1", r"\$\.seed"),
        ("lora: {", "lora: [", "while parsing"),
    ],
)
def test_a_bad_recipe_is_refused_with_its_file_and_key(old, new, message):
    Path("mine.yaml").write_text((BUNDLED / "quick.yaml").read_text().replace(old, new))
    with pytest.raises(InputError, match=rf"mine\.yaml: .*{message}"):
        load_recipe("mine.yaml")


@pytest.mark.parametrize("file", sorted(BUNDLED.iterdir()), ids=lambda file: file.stem)
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_every_recipe_loads_however_it_is_saved(file, encoding):
    Path("mine.yaml").write_text(file.read_text(), encoding, newline="\r\n")
    assert load_recipe("mine.yaml") == load_recipe(file.stem)


def test_any_value_can_be_overridden():
    overrides = ["sft.learning_rate=2e-5", "lora.rank = 8", "answers=short", "recompute_activations=false"]
    recipe = ComputeResource(recipe="mi300x", base_model="org/other", overrides=overrides).load_recipe()
    assert (recipe.sft.learning_rate, recipe.lora.rank, recipe.answers) == (2e-5, 8, "short")
    assert (recipe.base_model, recipe.recompute_activations, recipe.dpo.beta) == ("org/other", False, 0.1)


@pytest.mark.parametrize(
    "override", ["seed", "sft.epoch=2", "sft.epochs=nan", "sft.epochs=inf", "seed.x=1", "lora=3", "floors.top1=85"]
)
def test_a_bad_override_is_refused_by_name(override):
    with pytest.raises(InputError, match=f"^{override}: "):
        load_recipe("quick", overrides=[override])


def test_the_command_refuses_a_bad_override_before_any_work(settings):
    refused = profilo("run", "--set", "lora.rank=0")
    assert (refused.returncode, refused.stderr.count("\n")) == (2, 1)
    assert "lora.rank=0: " in refused.stderr


@pytest.mark.parametrize(
    ("gpus", "batch_size", "expected"), [(0, 16, 1), (1, 16, 1), (8, 16, 8), (6, 16, 4), (8, 2, 2)]
)
def test_as_many_gpus_are_used_as_can_share_a_batch(gpus, batch_size, expected):
    assert process_count(None, gpus, batch_size) == expected


def test_more_processes_than_gpus_are_refused():
    with pytest.raises(InputError, match="this machine has 2"):
        process_count(4, 2, 16)
