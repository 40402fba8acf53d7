"""The text, figures and tables of the report on sets of compounds."""
