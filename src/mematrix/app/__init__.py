"""Use cases. Each returns data and never prints."""
