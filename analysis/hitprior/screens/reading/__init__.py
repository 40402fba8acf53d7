"""Turn the tables of one or more files into a `Screen`."""
