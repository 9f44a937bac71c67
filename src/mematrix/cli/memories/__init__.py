"""The commands that save, read and correct memories."""
