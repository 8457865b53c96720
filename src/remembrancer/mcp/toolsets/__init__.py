"""One module for each toolset. `catalogue.py` lists them."""
