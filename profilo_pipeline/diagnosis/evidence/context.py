"""What the software and hardware are and what is already on, so that a fix fits and never advises that again."""

import re

from profilo_pipeline.diagnosis.evidence.model import Device
from profilo_pipeline.profiles.profile import Profile

_IN_NAMES = {
    "pytorch": r"at::native|aten::",
    "graphs": r"GraphLaunch",
    "compiled": r"^triton_(poi|red|per|tem)_|Torch-Compiled Region|CompiledFunction",
    "ck_attention": r"(?i)ck_tile.*fmha|fmha.*ck_tile|aiter.*fmha",
    "nvidia": r"^cuda[A-Z]|nvjet|cudnn|cutlass",
    "vllm": r"vllm::|paged_attention",
    "fsdp": r"^FSDP::|FullyShardedDataParallel",
}
_IN_WORDS = {
    "pytorch": r"torch|\baten\b|dataloader|\bddp\b|fsdp",
    "vllm": r"vllm",
    "fsdp": r"fsdp|fully_shard",
    "graphs": r"(cuda|hip).?graphs?|reduce-overhead",
    "compiled": r"torch\.compile",
    "many_workers": r"num_workers ?[=:] ?([89]|\d\d)",
    "no_workers": r"num_workers ?[=:] ?0\b",
    "tuned": r"tunableop",
    "expandable": r"expandable_segments ?: ?true",
    "checkpointing": r"(gradient|activation)[ _]checkpointing",
    "nvidia": r"\b(rtx|[ahv]100|h200|t4)\b",
}
_NEGATED = (
    r"(?:\b(?:no|not|without|disabled?|tried|should I)\b[^.,;\n]{{0,30}}(?:{0}))|(?:(?:{0})\S*\W+(?:is "
    r"|are )?(?:off|disabled|false|0)\b)"
)
_IN_SETTINGS = {
    ("enforce_eager", "true"): "eager",
    ("enforce_eager", "false"): "graphs",
    ("recompute_granularity", "full"): "checkpointing",
}
_IN_FORMATS = {"torch-trace": "pytorch", "torch-table": "pytorch", "training-log": "pytorch", "vllm-bench": "vllm"}


def context_of(profile: Profile, device: Device) -> frozenset[str]:
    named = (table for table in ("kernels", "host_calls", "operators") if table in profile.tables)
    names = "\n".join(name for table in named for name in profile[table]["name"].drop_nulls().unique())
    words = "\n".join(profile["texts"]["text"])
    facts = {fact for fact, pattern in _IN_NAMES.items() if names and re.search(pattern, names, re.MULTILINE)}
    facts |= {fact for fact, pattern in _IN_WORDS.items() if _affirms(words, pattern)}
    facts |= {_IN_FORMATS[format] for format in profile.formats if format in _IN_FORMATS}
    for section, label, text in profile["metrics"].select("section", "label", "text").unique().rows():
        if section == "settings" and (fact := _IN_SETTINGS.get((label, str(text).lower()))):
            facts.add(fact)
        if section in ("load", "startup"):
            facts.add("vllm")
        if section == "aiter":
            facts.add("aiter")
    if names and "pytorch" not in facts:
        facts.add("native")
    if "torch-trace" in profile.formats and not profile["operators"]["input_dims"].count():
        facts.add("no_shapes")
    if "rocprof-compute" in profile.formats:
        facts.add("counted")
    if "benchmarks" in profile.tables:
        facts.add("benchmarked")
    if device.arch and device.arch.startswith("sm_"):
        facts.add("nvidia")
    return frozenset(facts)


def _affirms(words: str, pattern: str) -> bool:
    return bool(words and re.search(pattern, words, re.I)) and not re.search(_NEGATED.format(pattern), words, re.I)
