"""Any family as a PyMC model, and NUTS on it. Importing these modules takes seconds."""
