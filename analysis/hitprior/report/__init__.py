"""Self-contained pages that tell a screen's story, with their tables and figures beside them."""
