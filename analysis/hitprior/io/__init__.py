"""Between files and tables: formats, column roles, outcome labels and numbers."""
