"""A new assay: what to screen next, and which hits to follow up."""
