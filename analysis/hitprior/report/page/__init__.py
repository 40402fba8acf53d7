"""What every report is made of, and how it is written to a folder."""
