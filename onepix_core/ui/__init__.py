"""The Streamlit pages, a folder each. PyTorch is imported late, so that a page paints first."""
