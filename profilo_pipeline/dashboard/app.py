"""The page: paste or upload, and diagnose."""

import streamlit as st

from profilo_pipeline.dashboard.report_view import show_report
from profilo_pipeline.errors import ProfiloError
from profilo_pipeline.hardware.gpus import catalogue
from profilo_pipeline.profiles.source import Source
from profilo_pipeline.serving.engine import ENGINES, diagnose_sources

EXAMPLE = "Step time: 410 ms\nData loading: 260 ms\nGPU utilization: 34%"

st.set_page_config(page_title="Profilo", layout="centered")
st.title("Profilo")
st.caption("The bottleneck in a GPU profile, its cause, the change to make and the gain to expect.")

with st.form("input"):
    pasted = st.text_area("Paste profiler output", placeholder=EXAMPLE, height=140)
    uploads = st.file_uploader("Or upload the files of one run", accept_multiple_files=True)
    left, right = st.columns(2)
    gpu = left.selectbox("GPU", list(catalogue()), index=None, placeholder="As the input says")
    engine = right.selectbox("Engine", ENGINES)
    submitted = st.form_submit_button("Diagnose", type="primary")

if submitted:
    st.session_state.pop("report", None)
    sources = [Source(upload.name, upload.getvalue()) for upload in uploads]
    sources += [Source.from_text(pasted)] if pasted.strip() else []
    if not sources:
        st.info("Paste some output or upload a file first.")
        st.stop()
    try:
        with st.spinner("Reading"):
            st.session_state.report = diagnose_sources(sources, engine, gpu)
    except ProfiloError as error:
        st.error("No diagnosis:")
        st.text(str(error))

if "report" in st.session_state:
    show_report(st.session_state.report)
