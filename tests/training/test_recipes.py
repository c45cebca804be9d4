from pathlib import Path

import pytest

from profilo_pipeline import InputError
from profilo_pipeline.resources import ComputeResource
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
