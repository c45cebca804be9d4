import json

from log_samples import paste, read, results, stores, text_of, warns


def test_a_failed_run_has_no_figure():
    profile = read("mad/perf.csv")
    assert results(profile, "samples_per_second") == [1520.5, None]
    assert json.loads(profile["benchmarks"]["parameters"][0])["n_gpus"] == 8
    assert profile["devices"]["arch"].to_list() == ["gfx942"]
    assert warns(profile, "1 of its 2 runs failed")


def test_latency_and_throughput_share_a_column_but_not_a_unit():
    expected = [("tiny_lm", 410.25, "tok/sec"), ("tiny_lm", 35.5e6, "ns")]
    text = text_of("mad/multiple-results.csv")
    for spelling in (text, text.replace("model,", "models,")):
        assert paste(spelling)["benchmarks"].select("name", "value", "unit").rows() == expected


def test_environments_and_machines_are_not_stored():
    profile = read("mad")
    assert not stores(profile, "KEY=value")
    assert not stores(profile, "node-a")
