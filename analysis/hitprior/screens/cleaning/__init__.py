"""Apply a `Protocol` to a `Screen`, and count what each rule removes."""
