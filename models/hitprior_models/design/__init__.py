"""The columns of a regression, their prior, and the region that the training rows cover."""
