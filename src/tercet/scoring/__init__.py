"""Using a model on files of new rows."""
