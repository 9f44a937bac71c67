"""One memory for all your AI coding agents."""

__version__ = "0.1.0"
