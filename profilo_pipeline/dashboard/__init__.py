"""The Streamlit app. Whatever comes from the input is shown with st.text, st.code or a table, never as Markdown."""
