"""What the label of a typed figure means. The first entry that fits wins, so the specific come first."""

import re
from typing import NamedTuple


class Term(NamedTuple):
    meaning: str  # a metric, or a quantity that one is worked out from
    label: str
    unless: str = "^$"
    inverted: bool = False  # the label names the rest of 100%


_A_RATE = r"bandwidth|\bbw\b|throughput|speed|efficien|util|faster|slower|of (the )?peak"
_ONE_CALL = r"\b(avg|average|mean|median|per|each|latency)\b(?!.*\b(step|iter|iteration|batch|time)\b)"

# Parts of a step, stated as a percentage or as a time.
_PHASES = (
    Term(
        "collectives",
        r"all.?reduce|all.?gather|all.?to.?all|reduce.?scatter|collective|[nr]ccl|\bcomms?\b|communicat|gradient sync",
        _A_RATE,
    ),
    Term(
        "recompute", r"re.?comput|remateriali|(activation|gradient) checkpoint|checkpoint(ing)? overhead", r"memory|sav"
    ),
    Term("sync_wait", r"\.item\b|aten::item|local scalar|nonzero|blocking (call|read)|host sync", _A_RATE),
    Term("allocator", r"(hip|cuda) ?(malloc|free)|allocat(or|ion)s?\b|empty cache", r"memory (used|usage)|lds|scratch"),
    Term(
        "transfers",
        r"\b(h2d|d2h|htod|dtoh)\b|host.{1,5}(device|gpu)|(device|gpu).{1,5}host|cpu\W{1,5}gpu|gpu\W{1,5}cpu"
        r"|[cg]pu.to.[cg]pu|memcpy|transfer|\bcop(y|ies|ying)\b",
        _A_RATE + r"|kernel|d2d|dtod",
    ),
    Term(
        "loader_wait",
        r"loader|\b(data|batch|input|dataset).?(load|fetch|wait|stall|pipeline|prep)|\bdata time"
        r"|(load|wait|fetch)\w* (for |on )?(a |the )?(data|batch|input)|preprocess",
        _A_RATE,
    ),
    Term("launch_gaps", r"launch|dispatch (overhead|gap)|gaps? between kernels", r"bounds|count"),
    Term("slow_attention", r"attention|\battn|sdpa", _A_RATE),
    Term("elementwise", r"element.?wise|pointwise", _A_RATE),
    Term("warmup", r"compil|\bjit\b|auto.?tun|warm.?up", _A_RATE + r"|with|after|already"),
)
PHASES = tuple(term.meaning for term in _PHASES)

PERCENTAGES = (
    Term("communication_overlap", r"overlap", r"non.?overlap|not overlap|\bcop|transfer"),
    *_PHASES,
    Term("pcie_busy", r"pcie"),
    Term("atomics", r"atomic", _A_RATE),
    Term("divergent_branches", r"diverg"),
    Term("divergent_branches", r"branch efficien", inverted=True),
    Term(
        "active_lanes",
        r"\b(warp|wave(front)?|simd|lane|thread)s? (exec\w* )?(efficien|util)|active (lane|thread)"
        r"|lanes (are )?active|valuutil",
    ),
    Term("matrix_busy", r"(matrix|tensor).?cores?|mfma", r"flops|iops"),
    Term("model_flops", r"\bmfu\b"),
    Term("fp32_share", r"fp32|float32|single.precision", _A_RATE + "|peak"),
    Term("kv_cache", r"kv.?cache", r"hit|cpu"),
    Term("lds_conflicts", r"bank.?conflict"),
    Term("l2_hit", r"l2.*hit|^cache ?hit"),
    Term("l2_hit", r"l2.*miss|^cache miss", inverted=True),
    Term("load_efficiency", r"(un|non.?)coalesced|strided", inverted=True),
    # Not plain "Coalescing": AMD's metric of that name reads 25% for an ideal copy.
    Term("load_efficiency", r"\b(load|store|access|coalescing) efficien|coalesced"),
    Term("memory_busy", r"mem(ory)?.?unit.?busy|memory (stall|busy)|stall\w* (on|by) memory"),
    Term(
        "bandwidth",
        r"bandwidth|\bbw\b|(hbm|dram|memory) throughput|(hbm|dram) util",
        r"\b(v?l1d?|l2|lds|shared|xgmi|network|link|bus|interconnect|disk|cache|reduce|gather|[nr]ccl|h2d|d2h)\b",
    ),
    Term("occupancy", r"occupancy", r"limit|theoretical|max|target"),
    Term("compute_busy", r"compute (unit )?(util|busy|throughput)|valu.?busy|\bv?alu util|\bsm (util|throughput)"),
    Term("cpu_busy", r"^(host )?cpu.*(util|usage|busy|load)", r"cache"),
    Term("gpu_busy", r"idle", r"cpu|lane|thread", inverted=True),
    Term("gpu_busy", r"gpus?.?(is |are |at |sits at |stays at )?(util|busy|active|usage|use\b)|^gpu%?$", r"mem"),
    Term(
        "memory_used", r"vram|memory (used|usage|in use)|used per gpu|of (the )?memory|peak memory", r"cpu|host|shared"
    ),
)

DURATIONS = (
    Term(
        "mean_kernel_time",
        r"(avg|average|mean|median|typical) kernel(?! launch)|kernel \w+ \((avg|mean)\)|kernels? .*\beach\b",
    ),
    Term("rank", r"^(rank|gpu|worker) ?\d+( (step|iteration|compute|forward|backward))?( time)?$"),
    Term("first", r"\b(first|1st|cold|new)\b", r"token"),
    Term(
        "later",
        r"\b(second|2nd|later|subsequent|again|warm|afterwards?|next|repeat\w*|steady)\b",
        r"warm.?up|per second",
    ),
    Term(
        "step",
        r"^(the |a |each |one |total |avg |average |mean )*(train\w* )?"
        r"(step|iter(ation)?|batch(?= time)|wall.?(clock)?|total|end.to.end|run)( ?time| duration)?( is| takes)?$"
        r"|^(time )?(per|a|/) ?(step|iter|iteration|batch)\b",
    ),
    *(term._replace(unless=f"{term.unless}|{_ONE_CALL}") for term in _PHASES),
    Term("compute", r"comput|kernel|gpu (time|exec|work)", _ONE_CALL + r"|hottest|top|slowest|^kernel$"),
    Term("compute_part", r"forward|backward|optimi[sz]er|\b(fwd|bwd)\b"),
)

# Columns of `kernels`, and a few more things that a launch is described by.
SIZES = (
    Term("spills", r"spill", r"sgpr"),
    Term("scratch_bytes", r"scratch|private (segment|memory)|local memory"),
    Term("lds_bytes", r"\blds\b|shared mem|localmem", r"inst|bank|conflict|stall|bandwidth"),
    Term("agprs", r"agpr|accum.?vgpr"),
    Term("vgprs", r"vgpr|registers?|\bregs\b", r"scalar|sgpr|file|max|limit|avail"),
    Term("workgroup_size", r"(work.?group|block) ?size|threads per block"),
    Term("grid_size", r"grid size|global ?work ?size"),
    Term("workgroups", r"^(\w+ )?(work.?groups|blocks)$", r"evoformer|layer|transformer|gpu|kv"),
    Term("batch", r"^(micro.?)?batch( size)?$"),
    Term("gemm", r"gemm|matmul|matrix|\bm ?[x,×] ?[nk]\b", r"core|tile"),
)


def look_up(label: str, terms: tuple[Term, ...]) -> Term | None:
    label = re.sub(r"\s*[(\[](%|[mun]?s)[)\]]$", "", label.lower().replace("_", " ")).strip()
    return next((term for term in terms if re.search(term.label, label) and not re.search(term.unless, label)), None)
