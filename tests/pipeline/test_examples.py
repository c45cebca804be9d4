from pathlib import Path
from random import Random

import polars as pl
import pytest

from profilo_pipeline import InputError
from profilo_pipeline.examples import splits, validation
from profilo_pipeline.examples.cases import load_cases
from profilo_pipeline.examples.labelled import EXAMPLE_SCHEMA, SPLITS, Labelled, to_examples
from profilo_pipeline.synthetic import faults
from profilo_pipeline.synthetic.families import KERNEL_FAMILIES, MODEL_FAMILIES
from profilo_pipeline.synthetic.generator import LABELS, generate


@pytest.fixture(scope="module")
def examples():
    samples = generate(dict.fromkeys(SPLITS, 2), seed=1)
    return splits.sft_splits(
        to_examples(Labelled(s.id, s.read(), "synthetic", s.family, s.split, s.label) for s in samples)
    )


def test_generation_is_seeded_and_held_out_samples_do_not_move_when_training_grows():
    def test_ids(train, seed):
        return [sample.id for sample in generate({"train": train, "test": 1}, seed) if sample.split == "test"]

    assert test_ids(1, 0) == test_ids(2, 0) != test_ids(1, 1)


@pytest.mark.parametrize(
    ("families", "planted"), [(MODEL_FAMILIES, faults.MODEL_FAULTS), (KERNEL_FAMILIES, faults.KERNEL_FAULTS)]
)
def test_every_fault_costs_time(families, planted):
    for family in families:
        for label, fault in planted.items():
            healthy = family.healthy(Random(family.name))
            faulty = fault(healthy, Random(label))
            assert faulty.time_ns / getattr(faulty, "tokens", 1) > 1.15 * healthy.time_ns / getattr(
                healthy, "tokens", 1
            ), label


def test_generated_splits_pass_every_check(examples):
    assert validation.schema_problems(examples, EXAMPLE_SCHEMA) == []
    assert validation.duplicates(examples) == []
    assert validation.missing_labels(examples, SPLITS, LABELS) == []
    assert validation.shared_families(examples) == []
    assert validation.too_long(examples, lambda chat: 10, 10) == []


def test_each_check_catches_its_fault(examples):
    leaked = pl.concat([examples, examples.filter(split="test").head(1).with_columns(split=pl.lit("train"))])
    assert len(validation.duplicates(leaked)) == 1
    assert "is in test and train" in validation.shared_families(leaked)[0]
    thinned = examples.remove(split="gate", label="divergence")
    assert validation.missing_labels(thinned, SPLITS, LABELS) == ["gate has no divergence"]
    assert len(validation.too_long(examples, lambda chat: 11, 10)) == len(examples)
    assert "the columns are" in validation.schema_problems(examples.drop("family"), EXAMPLE_SCHEMA)[0]
    mislabelled = examples.filter(label="divergence").with_columns(label=pl.lit("healthy"))
    assert "not the label" in validation.schema_problems(mislabelled, EXAMPLE_SCHEMA)[0]


def test_of_two_equal_prompts_the_held_out_one_stays(examples):
    copy = examples.filter(split="test").with_columns(split=pl.lit("train"))
    assert splits.sft_splits(pl.concat([copy, examples])).equals(examples)


def test_pairs_reject_the_models_own_mistakes_first_and_never_use_held_out_prompts(examples):
    candidates = splits.pair_candidates(examples, {"train": 1, "validation": 1})
    pairs = splits.dpo_pairs(candidates, ["nonsense", *candidates["answer"][1:]], seed=0)
    assert set(pairs["split"]) == {"train", "validation"}
    assert pairs["rejected_by"].to_list() == ["sft_model"] + ["near_miss"] * (len(pairs) - 1)
    assert validation.schema_problems(pairs, splits.PAIR_SCHEMA) == []


@pytest.mark.parametrize(
    ("line", "message"),
    [('{"input": "x"}', "line 2: .*label"), ('{"label": "healthy", "path": "gone"}', "line 2: gone does not exist")],
)
def test_a_bad_case_is_refused_with_its_line(line, message):
    Path("cases.jsonl").write_text('{"label": "healthy", "input": "GPU busy: 99%"}\n' + line)
    with pytest.raises(InputError, match=message):
        load_cases(["cases.jsonl"])
