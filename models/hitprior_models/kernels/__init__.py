"""Compiled inner loops. All are serial and release the GIL; callers bring the threads."""
