"""The text, figures and tables of the report on a screen."""
