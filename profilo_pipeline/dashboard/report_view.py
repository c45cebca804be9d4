"""A report on the page."""

import streamlit as st

from profilo_pipeline.diagnosis.rendering.wording import (
    breakdown_line,
    engine_line,
    evidence_lines,
    gain_line,
    kernel_rows,
)
from profilo_pipeline.diagnosis.report import Finding, Report


def show_report(report: Report) -> None:
    first, *others = report.findings
    st.header(first.title)
    st.text(f"Engine: {engine_line(report)}")
    _show_finding(first)
    for finding in others:
        with st.expander(f"Also: {finding.title}"):
            _show_finding(finding)
    if len(report.breakdown) > 1:
        st.subheader("Where the time goes")
        st.text(breakdown_line(report))
    if report.summary.top_kernels:
        st.subheader("Top kernels")
        rows = [
            dict(zip(("share", "time", "calls", "kernel"), row, strict=True))
            for row in kernel_rows(report.summary, 120)
        ]
        st.dataframe(rows, hide_index=True)
    st.text(f"Input: {', '.join(report.formats)}; GPU: {report.gpu or 'unknown'}")
    for warning in report.warnings:
        st.text(f"Warning: {warning}")
    st.download_button("Download as JSON", report.to_json(), "profilo-report.json", "application/json")


def _show_finding(finding: Finding) -> None:
    st.caption(f"`{finding.bottleneck}`, {finding.confidence} confidence")
    if finding.where:
        st.code(finding.where, language=None, wrap_lines=True)
    st.text(finding.root_cause)
    if finding.speedup:
        st.subheader(gain_line(finding.speedup), anchor=False)
        st.text(finding.speedup.basis)
    st.markdown("**Fix**")
    st.text(finding.fix.title)
    if finding.fix.code:
        st.code(finding.fix.code, language=finding.fix.language, wrap_lines=True)
    if finding.fix.caveat:
        st.text(finding.fix.caveat)
    if finding.evidence:
        st.markdown("**Evidence**")
        st.text("\n".join(evidence_lines(finding)))
    st.markdown("**Next**")
    st.text(finding.next_step)
