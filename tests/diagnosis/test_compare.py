import json
from pathlib import Path

import pytest
from command import profilo
from traces import Trace


def run(name, first_us, second="second<1>"):
    return Trace().kernels("first", 10, first_us).kernels(second, 10, 100, start=10 * first_us).save(name)


def test_kernels_are_matched_by_name_and_then_by_function():
    comparison = json.loads(profilo("compare", run("a", 300), run("b", 100, "second<2>"), "--json").stdout)
    assert comparison["speedup"] == 2
    assert [(kernel["name"], kernel["speedup"]) for kernel in comparison["kernels"]] == [("first", 3), ("second<1>", 1)]


@pytest.mark.parametrize(("tolerance", "status"), [(9, 1), (10, 0)])
def test_a_regression_beyond_the_tolerance_fails(tolerance, status):
    done = profilo("compare", run("a", 100), run("b", 120), "--fail-on-regression", tolerance)
    assert (done.returncode, done.stdout.splitlines()[0]) == (status, "AFTER is 10.0% slower, by the GPU's wall time.")


def test_runs_with_no_timing_in_common_never_pass_the_check():
    Path("paste.txt").write_text("Occupancy: 20%")
    assert profilo("compare", run("a", 100), "paste.txt", "--fail-on-regression", 5).returncode == 2


def test_steps_make_runs_of_different_length_comparable():
    def stepped(name, steps):
        trace = Trace().kernels("k", 10 * steps, 100)
        for step in range(steps):
            trace.event("user_annotation", f"ProfilerStep#{step}", step * 1000, 1000)
        return trace.save(name)

    assert json.loads(profilo("compare", stepped("a", 2), stepped("b", 6), "--json").stdout)["speedup"] == 1
