"""Reading other products' data, and our own exports, into the store."""
