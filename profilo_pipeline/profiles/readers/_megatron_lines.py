"""The lines that Megatron-LM prints, and Primus with it."""

import re
from collections.abc import Callable, Iterable, Iterator

from profilo_pipeline.profiles.profile import Profile
from profilo_pipeline.profiles.readers._log_lines import (
    Row,
    figure,
    first_settings,
    named_devices,
    numbered,
    restart_warnings,
)
from profilo_pipeline.profiles.source import Source

# From a line's number, a field's label and its text, to rows of `metrics`.
FieldReader = Callable[[int, str, str], Iterable[Row]]

WORDS = ("elapsed time per iteration",)
ELAPSED = r"iteration +\d+/ *\d+ *\|[^\n]{0,200}?elapsed time per iteration \(ms\): *[\d.]+"

_LINE = (
    r"iteration +(?P<step>\d+)/ *\d+ *\|(?P<fields>.*)"
    r"|\[rank (?P<rank>\d+)\] \(after (?P<after>\d+) iterations\) memory \(MB\) \|(?P<memory>.*)"
    r"|time \(ms\) \|(?P<timers>.*)"
    r"| (?P<timer>[a-z][\w/-]{0,60}) \.{2,80}: \((?P<min>[\d.]+), (?P<max>[\d.]+)\)"
)
_SETTING = (
    r" ((?:micro|global)_batch_size|seq_length|world_size|bf16|fp16|fp8"
    r"|(?:data|context|(?:tensor|pipeline|expert)_model)_parallel_size"
    r"|recompute_(?:granularity|method|num_layers)|overlap_(?:grad_reduce|param_gather)|use_flash_attn"
    r"|num_workers|num_layers|hidden_size|ffn_hidden_size|log_interval) \.{3,80} (\S+)"
)
_ABOUT_LEARNING = r"(?i)loss|learning rate|norm|zeros|consumed"


def read_log(source: Source, format: str, read_field: FieldReader) -> Profile:
    metrics = first_settings(source.text, _SETTING)
    steps: dict[tuple[int, int], Row] = {}
    step = None
    for line, match in numbered(source.text, _LINE):
        if match["step"]:
            step = int(match["step"])
            # A whole field ends with a bar.
            fields = _pairs(match["fields"].rpartition("|")[0])
            rows: list[Row] = [
                row | {"step": step}
                for label, text in fields
                if not re.search(_ABOUT_LEARNING, label)
                for row in read_field(line, label, text)
            ]
            times = [row["value"] for row in rows if row["label"].lower().startswith(WORDS) and "value" in row]
            # A log that went to the console and through a logger has each line twice.
            if times and (key := (step, round(times[0]))) not in steps:
                steps[key] = {"step": step, "duration_ns": key[1]}
                metrics += rows
        elif match["memory"]:
            origin = {"rank": int(match["rank"]), "step": int(match["after"])}
            metrics += [figure(line, "memory", *pair, "MB") | origin for pair in _pairs(match["memory"])]
        elif match["timers"]:
            metrics += [figure(line, "timers max", *pair, "ms", step=step) for pair in _pairs(match["timers"])]
        elif match["timer"]:
            for end in ("min", "max"):
                metrics.append(figure(line, f"timers {end}", match["timer"], match[end], "ms", step=step))
    logged = list(steps.values())
    devices = named_devices(source.text)
    return Profile.of(source, format, warnings=restart_warnings(logged), steps=logged, metrics=metrics, devices=devices)


def _pairs(fields: str) -> Iterator[tuple[str, str]]:
    for field in fields.split("|"):
        label, _, text = field.partition(":")
        if text.strip():
            yield label.strip(), text.strip()


def step_figure(line: int, label: str, text: str) -> Row:
    unit = re.search(r"(?i)\((TFLOP/s|tokens/s|W)/GPU\)", label)
    return figure(line, "steps", label, text, unit[1] if unit else None)
