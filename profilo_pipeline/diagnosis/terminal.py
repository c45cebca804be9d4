"""The report as plain text."""

import re
import textwrap

from profilo_pipeline.diagnosis.evidence.kernel_kinds import short_name
from profilo_pipeline.diagnosis.evidence.model import with_unit
from profilo_pipeline.diagnosis.report import Finding, Report, Speedup, Summary
from profilo_pipeline.diagnosis.units import duration

WIDTH = 100
KERNELS_SHOWN = 5


def render(report: Report) -> str:
    blocks = [_finding(number, finding) for number, finding in enumerate(report.findings, 1)]
    if report.summary.top_kernels:
        blocks.append(_summary(report.summary))
    footer = [
        _field("Input", f"{', '.join(report.formats)}; GPU: {report.gpu or 'unknown'}", ""),
        _field("Engine", engine_line(report), ""),
        *(_field("Warning", warning, "") for warning in report.warnings),
    ]
    return printable("\n\n".join([*blocks, "\n".join(footer)]))


def printable(text: str) -> str:
    """Kernel and file names come from the input, and must not steer the terminal."""
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", "?", text)


def engine_line(report: Report) -> str:
    name = f"model, version {report.model_version}" if report.engine == "model" else "rules"
    return f"{name}. {report.engine_note}" if report.engine_note else name


def gain_line(speedup: Speedup) -> str:
    return f"{speedup.likely:.2f}× for the {speedup.scope} ({speedup.low:.2f}× to {speedup.high:.2f}×)"


def _field(name: str, text: str, indent: str = "   ") -> str:
    first = f"{indent}{name:<10}"
    return textwrap.fill(
        text,
        WIDTH,
        initial_indent=first,
        subsequent_indent=" " * len(first),
        break_on_hyphens=False,
        break_long_words=False,
    )


def _finding(number: int, finding: Finding) -> str:
    evidence = [f"{each.label} {with_unit(each.value, each.unit)}: {each.source}" for each in finding.evidence]
    lines = [
        f"{number}. {finding.title} ({finding.bottleneck}, {finding.confidence} confidence)",
        _field("Where", finding.where),
        _field("Cause", finding.root_cause),
        *(_field("" if at else "Evidence", line) for at, line in enumerate(evidence)),
        _field("Gain", f"{gain_line(finding.speedup)}: {finding.speedup.basis}" if finding.speedup else ""),
        _field("Fix", finding.fix.title),
        finding.fix.code and "\n" + textwrap.indent(finding.fix.code, " " * 13),
        _field("Caveat", finding.fix.caveat),
        _field("Next", finding.next_step),
    ]
    return "\n".join(filter(None, lines))


def _summary(summary: Summary) -> str:
    total = summary.kernel_time_ns
    heading = f"{summary.dispatches:,} kernel launches" if summary.dispatches else "Kernels"
    lines = [f"{heading}, {duration(total)} in all" if total else heading]
    for kernel in summary.top_kernels[:KERNELS_SHOWN]:
        time = f"{kernel.total_ns / total:>4.0%} {duration(kernel.total_ns):>9}" if total and kernel.total_ns else ""
        calls = f"{kernel.calls:,}×" if kernel.calls else ""
        lines.append(f"  {time} {calls:>8}  {short_name(kernel.name, 72)}")
    return "\n".join(lines)
