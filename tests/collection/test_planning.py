import json
import shutil
from pathlib import Path

import pytest
from collecting import registry, write

from profilo_pipeline import InputError
from profilo_pipeline.collection.jobs.cluster import load_cluster
from profilo_pipeline.collection.jobs.registry import choose
from profilo_pipeline.collection.jobs.sweep import Options, combinations, plan

CLUSTER = {"name": "lab", "subsets": [{"partition": "a", "num-nodes": 2}, {"partition": "b"}]}


def cluster(**fields):
    return load_cluster(write("cluster.yaml", {"cluster": CLUSTER | fields}), print)


def app(text=""):
    write("train.py", "")
    return choose(None, [], [write("sweep.yaml", f"entrypoint: train.py\n{text}")])


def test_lists_multiply_at_any_depth_and_a_list_in_a_list_is_one_value():
    found = list(combinations({"a": [1, 2], "in": {"b": ["", {"c": [3, 4]}]}, "sizes": [[5, 6]], "none": []}))
    assert [(each["a"], each["in"]["b"]) for each in found] == [
        (a, b) for a in (1, 2) for b in ("", {"c": 3}, {"c": 4})
    ]
    assert all(each["sizes"] == [5, 6] and each["none"] == [] for each in found)


def test_parameters_multiply_with_tools_partitions_and_nodes():
    options = Options([["amd-smi"], ["pytorch-trace", "rccl-info"]], cluster(), ["a", "b"], [1, 2])
    jobs = plan(app("rate: [1e-4, 3e-4]\nSFTConfig: {fp16: [true, false], bf16: [true, false]}"), options)
    assert len({job.name for job in jobs}) == 2 * 3 * 2 * 2 * 2
    assert {job.parameters["rate"] for job in jobs} == {0.0001, 0.0003}


def test_a_config_may_sweep_a_registered_workload_and_flags_override_it():
    config = write("mine.yaml", "entrypoint: hf-finetune\nSFTConfig: {max_steps: [2, 3]}")
    jobs = plan(choose(None, [], [config], ["SFTConfig.max_length=[8, 16]"]), Options())
    sections = [job.parameters["SFTConfig"] for job in jobs]
    assert [(each["max_steps"], each["max_length"]) for each in sections] == [(2, 8), (2, 16), (3, 8), (3, 16)]
    assert sections[0]["logging_steps"] == 1


def test_tags_and_names_select_and_timeouts_come_from_flag_then_workload_then_default():
    file = registry(one=("", {"tags": ["x"], "timeout": 5}), two=("", {"tags": "x, y", "timeout": 0}), three="")
    assert [each.name for each in choose(file, ["y", "three"], [])] == ["two", "three"]
    everything = choose(file, [], [])
    timeouts = {flag: [job.timeout_s for job in plan(everything, Options(timeout_s=flag))] for flag in (None, 0, 9)}
    assert timeouts == {None: [5, 0, 7200], 0: [0, 0, 0], 9: [9, 9, 9]}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_mads_registry_loads_with_keys_that_profilo_does_not_use(encoding):
    entry = {"name": "pyt_net", "scripts": "s", "n_gpus": "4", "timeout": -1, "cred": "X", "args": "", "url": None}
    Path("models.json").write_text(json.dumps([entry], indent="\t"), encoding, newline="\r\n")
    ((name, gpus),) = [(each.name, each.n_gpus) for each in choose(Path("models.json"), ["pyt_net"], [])]
    assert (name, gpus) == ("pyt_net", 4)


def test_real_configurations_of_mad_and_omnihub(corpus):
    assert len(choose(corpus / "mad/models-json/models.json", ["pyt"], [])) == 2
    shutil.copytree(corpus / "omnihub/app-config-hf-finetune", "applications/hf-finetune")
    write("applications/hf-finetune/finetune.py", "")
    (job,) = plan(choose(None, [], [Path("applications/hf-finetune/app.yaml")]), Options())
    assert (job.workload.name, job.parameters["LoRAArguments"]["r"]) == ("hf-finetune", 64)


def test_a_job_is_another_when_its_code_changes():
    (before,) = (job.name for job in plan(app(), Options()))
    assert [job.name for job in plan(app(), Options(timeout_s=1))] == [before]
    write("model.py", "WIDTH = 2")
    assert [job.name for job in plan(app(), Options())] != [before]


@pytest.mark.parametrize(
    ("attempt", "cause"),
    [
        (lambda: choose(write("r.yaml", "- {name: a, timout: 3}"), [], []), "r.yaml: a: .*timout"),
        (lambda: choose(write("r.yaml", "- name: a\n  tags: [x\n"), [], []), r"r.yaml: is not valid YAML.*line 3"),
        (lambda: choose(write("r.yaml", "- name: a\n- name: a"), [], []), "2 workloads are named a"),
        (lambda: choose(write("r.yaml", "&a [*a]"), [], []), "r.yaml: is not valid"),
        (lambda: choose(write("r.yaml", ""), [], []), "r.yaml: is not a list"),
        (lambda: choose(write("r.yaml", "- {name: a, planted: x}"), [], []), "not a bottleneck"),
        (lambda: choose(Path("gone.yaml"), [], []), "gone.yaml: No such file"),
        (lambda: choose(None, ["cnn", "nope"], []), "name or tag 'nope'"),
        (lambda: choose(None, ["cnn"], [], ["steps"]), "not KEY=VALUE"),
        (lambda: choose(None, [], [write("a.yaml", "model: x")]), "a.yaml: .*no `entrypoint`"),
        (lambda: plan(choose(None, [], [write("a.yaml", "entrypoint: x.py")]), Options()), "no file .*x.py"),
        (lambda: plan(choose(registry(a=("", {"dockerfile": "d"})), [], []), Options()), "no Dockerfile"),
        (lambda: plan(choose(registry(a=("", {"args": "'"})), [], []), Options()), "cannot be split"),
        (lambda: plan(app("hub: {api_key: abcdef}"), Options()), "hub#api_key holds a secret"),
        (lambda: plan(app("\n".join(f"{key}: [1, 2, 3]" for key in "abcdefghijklmopq")), Options()), "more than"),
        (lambda: plan(app(), Options([["vtune"]])), "no tool 'vtune'"),
        (lambda: plan(app(), Options([["pytorch-trace", "rocprof-sys"]])), "cannot share a run"),
        (lambda: plan(app(), Options([["omnistat"]])), "needs --cluster"),
        (lambda: plan(app(), Options(nodes=[2])), "need --cluster"),
        (lambda: plan(app(), Options([["rocprof-compute"]], cluster(), nodes=[1, 2])), "cannot do that on 2 nodes"),
        (lambda: plan(app(), Options(cluster=cluster(), nodes=[3])), "a has 2, not 3"),
        (lambda: plan(app(), Options(cluster=cluster(), partitions=["c"])), "lab has a, b, but no 'c'"),
        (lambda: plan(app(), Options(cluster=cluster(**{"container-platforms": []}), image="x")), "lab has none"),
        (lambda: cluster(**{"sbatch-options": ["--qos=a\ntouch x"]}), "not one line"),
        (lambda: cluster(environment={"A B": 1}), "cannot be the name"),
        (lambda: cluster(subsets=[{"partition": "a\n"}]), "cluster.yaml: .*partition"),
    ],
)
def test_what_cannot_run_is_refused_before_anything_does(attempt, cause):
    with pytest.raises(InputError, match=cause) as refusal:
        attempt()
    assert "\n" not in str(refusal.value)
