"""The Library page."""

import streamlit as st

from profilo_pipeline.dashboard.views.benchmarks import show_benchmarks
from profilo_pipeline.dashboard.views.shelves import show_profiles, show_refused
from profilo_pipeline.settings import Settings

VIEWS = {"Profiles and diagnoses": show_profiles, "Benchmark runs": show_benchmarks, "Refused files": show_refused}

st.title("Library", anchor=False)
st.caption(
    "Everyone who uses this app sees the same Library. A diagnosis is here only if its user saved it or gave feedback."
)
for tab, show in zip(st.tabs(list(VIEWS), key="shelf", on_change="rerun"), VIEWS.values(), strict=True):
    if tab.open:
        with tab:
            show(Settings.load())
