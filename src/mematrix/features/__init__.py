"""One folder a feature. Each returns data, and none prints."""
