"""What every part needs from the process: threads, progress and safe writing."""
