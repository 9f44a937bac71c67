"""Saving, reading, correcting and forgetting memories."""
