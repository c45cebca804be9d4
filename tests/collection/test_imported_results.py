import shutil
from pathlib import Path

from collecting import index, write
from command import profilo

from profilo_pipeline.profiles.lake import Lake
from profilo_pipeline.profiles.reading import find_runs, read_run, sources_at

SAMPLES = Path(__file__).parents[1] / "samples"


def omnihub_job(folder):
    files = {
        "omnihub/job.yaml": "",
        "omnihub/job-status.yaml": "",
        "omnihub/omnihub_monitor_output_0_0.json": "tools/omnihub-monitor",
        "omnistat/report.txt": "tools/omnistat",
        "rocprofv3/app_kernel_stats.csv": "tools/rocprofv3-stats/0/n1",
    }
    for sample, inner in files.items():
        Path(folder, inner).mkdir(parents=True, exist_ok=True)
        shutil.copy(SAMPLES / sample, Path(folder, inner))
    write(f"{folder}/job.sh", "#!/bin/bash\n")
    write(f"{folder}/app.yaml", f"entrypoint: a.py\nSFTConfig: {{name: '={folder}', api_key: very-private}}")
    write(f"{folder}/logs/srun-0.out", "GPU utilization: 3%\nDataLoader wait: 90%\n")


def test_omnihubs_folders_are_a_profile_each_and_a_row_of_the_index(settings):
    for name in ("1", "2", "damaged"):
        omnihub_job(f"theirs/{name}")
    write("theirs/1/processed-data/omnistat-range.yaml", {"GPU Utilization (%) Mean": 71.5})
    write("theirs/2/job-status.yaml", "execute_start_ms: 1\nexecute_end_ms: null\nexit_code: 143\n")
    write("theirs/damaged/job.yaml", "job: [")
    before = set(Path("theirs").glob("[0-9d]*/**/*"))
    output = profilo("collect", "--import", "theirs")
    assert (output.returncode, output.stdout.partition(";")[0]) == (0, "1 succeeded, 1 failed")
    assert "damaged/job.yaml: is not valid YAML" in output.stderr
    assert set(Path("theirs").glob("[0-9d]*/**/*")) == before

    rows = index("theirs")
    groups = ["job", "tools", "app", "job-status", "omnistat-range", "result"]
    assert list(rows.columns.get_level_values(0).unique()) == groups
    assert rows["omnistat-range", "GPU Utilization (%) Mean"].fillna(0).tolist() == [71.5, 0]
    assert rows["job-status", "execute_duration_s"][0] == 42.5
    assert rows["app", "SFTConfig#name"][0] == "'=theirs/1"
    assert rows["tools", "omnistat"].all()

    lake, ids = Lake(settings), rows["result", "profile_id"].tolist()
    assert sorted(ids) == lake.collected_ids()
    whole, cut_short = map(lake.load(ids).get, ids)
    assert whole.formats == ("omnihub", "omnistat", "rocprofv3")
    assert whole["metrics"].filter(label="TotalEnergy").select("value", "unit").row(0) == (0.0125, "kWh")
    assert any("ended with status 143" in warning for warning in cut_short.warnings)
    assert "very-private" not in Path("theirs/index.csv").read_text() + str(whole["metrics"].rows())


def test_ingesting_and_diagnosing_take_a_result_folder_for_one_run():
    for name in "12":
        omnihub_job(f"theirs/{name}")
    shutil.copytree(SAMPLES / "torch-trace", "theirs/1/tools/pytorch-trace")
    shutil.copytree(SAMPLES / "torch-table", "theirs/1/tools/pytorch-stats")
    shutil.copytree(SAMPLES / "vllm-bench", "theirs/1/work")
    # Files of these names alone do not make a result folder.
    write("other/job.yaml", "kind: Job")
    write("other/job.sh", "true")
    shutil.copytree(SAMPLES / "torch-trace", "other/traces")
    first, second = find_runs(sources_at(["theirs"]))
    alone = read_run(sources_at(["theirs/1"]))
    assert alone.id == first.id != second.id
    assert alone.profile.formats == ("omnihub", "omnistat", "rocprofv3", "torch-trace")
    assert not [warning for warning in alone.profile.warnings if "passed over" in warning or "separate" in warning]
    assert read_run(sources_at(["other"])).profile.formats == ("torch-trace",)


def test_a_folder_without_results_is_refused():
    output = profilo("collect", "--import", ".")
    assert (output.returncode, output.stderr.count("\n")) == (2, 1)
    assert "holds no readable result folder" in output.stderr
