"""The projects that this machine knows."""
