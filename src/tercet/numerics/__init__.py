"""What the compiled learners share: compile options and their cache, and vector arithmetic."""
