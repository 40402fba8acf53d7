"""Rank a catalogue that is too large for memory."""
