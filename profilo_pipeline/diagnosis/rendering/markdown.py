"""Markdown, for an issue or a pull request."""

import re

from profilo_pipeline.diagnosis.rendering import wording
from profilo_pipeline.diagnosis.report import Report


def render(report: Report) -> str:
    blocks = ["# Profilo report"]
    for number, finding in enumerate(report.findings, 1):
        blocks += [f"## {_text(wording.heading(number, finding))}", _fields(wording.fields_above_code(finding))]
        if finding.fix.code:
            blocks.append(f"```{finding.fix.language}\n{finding.fix.code}```")
        blocks.append(_fields(wording.fields_below_code(finding)))
    if line := wording.breakdown_line(report):
        blocks += ["## Where the time goes", _text(line)]
    if rows := wording.kernel_rows(report.summary, 120):
        table = [
            "| Share | Time | Calls | Kernel |",
            "|--:|--:|--:|---|",
            *(f"| {' | '.join(map(_text, row))} |" for row in rows),
        ]
        blocks += ["## Top kernels", "\n".join(table)]
    return "\n\n".join([*blocks, "---", _fields(wording.footer_fields(report))])


def _fields(fields: list[tuple[str, str]]) -> str:
    return "\n".join(f"- **{name}:** {_text(text)}" for name, text in fields)


def _text(text: str) -> str:
    """Also breaks up what a renderer would turn into a link or a mention by itself."""
    return re.sub(r"[\\`*_\[\]<>|&~$@!#]|:(?=//)|(?<=www)\.", r"\\\g<0>", " ".join(wording.printable(text).split()))
