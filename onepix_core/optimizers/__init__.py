"""One file an optimizer; `table.py` lists them."""
