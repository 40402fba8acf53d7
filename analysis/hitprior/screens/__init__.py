"""From tables to outcomes, and from outcomes to cleaned counts with descriptors."""
