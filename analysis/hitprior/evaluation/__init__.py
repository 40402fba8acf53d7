"""Choose, compare and check fitted models."""
