"""What every layer needs while it runs: workers, progress bars, safe writes and displays."""
