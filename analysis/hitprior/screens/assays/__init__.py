"""How assays differ, and the offset that allows for it."""
