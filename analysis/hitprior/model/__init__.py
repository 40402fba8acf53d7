"""A `Model` and its terms: what they learn from a table, and what they predict for another."""
