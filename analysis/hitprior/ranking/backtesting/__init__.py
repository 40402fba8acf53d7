"""Test a ranking on held-out assays."""
