"""Small workloads for `profilo collect`, and reading what it wrote."""

import csv
import json
import os
import sys
from pathlib import Path

import pandas as pd
import yaml

from profilo_pipeline.collection.collect import run_jobs
from profilo_pipeline.collection.jobs.registry import choose
from profilo_pipeline.collection.jobs.sweep import Options, plan


def write(name, content):
    file = Path(name).absolute()
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(content if isinstance(content, str) else yaml.safe_dump(content, sort_keys=False))
    return file


def registry(**workloads):
    """Each is a script, or a script and the rest of its entry."""
    entries = []
    for name, given in workloads.items():
        script, fields = (given, {}) if isinstance(given, str) else given
        write(f"scripts/{name}/run.sh", script)
        entries.append({"name": name, "scripts": f"scripts/{name}", **fields})
    return write("registry.yaml", entries)


def collect(settings, file=None, *, tags=(), configs=(), changes=(), reuse=False, log=print, **options):
    jobs = plan(choose(file, tags, configs, changes), Options(**options))
    return run_jobs(settings, jobs, Path("results").absolute(), log, reuse=reuse)


def perf(results="results"):
    with Path(results, "perf.csv").open(newline="") as file:
        return list(csv.DictReader(file))


def index(results="results"):
    return pd.read_csv(Path(results, "index.csv"), header=[0, 1], index_col=0)


def stand_in(monkeypatch, name, shell=""):
    """Puts a program on the PATH that records its arguments and then runs `shell`. Returns a reader of its calls."""
    calls = Path(f"{name}.calls").absolute()
    record = f"import json, sys; print(json.dumps(sys.argv[1:]), file=open({str(calls)!r}, 'a'))"
    script = write(f"bin/{name}", f'#!/bin/bash\n{sys.executable} -S -c "{record}" "$@"\n{shell}\n')
    script.chmod(0o755)
    monkeypatch.setenv("PATH", f"{script.parent}{os.pathsep}{os.environ['PATH']}")
    return lambda: [json.loads(line) for line in calls.read_text().splitlines()] if calls.exists() else []
