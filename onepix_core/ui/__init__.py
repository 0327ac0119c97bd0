"""The parts of the Streamlit pages. PyTorch is imported late, so that a page paints first."""
