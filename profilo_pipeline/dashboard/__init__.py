"""The Streamlit app: `screens/` are its pages, `views/` their parts, and the rest is plain Python.

Whatever comes from the input is shown with st.text, st.code, a table or a chart, never as Markdown. Labels, captions,
headings, metrics, toasts and alerts all render Markdown, and so hold only Profilo's own words and numbers.
"""
