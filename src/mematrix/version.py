"""The release. The agents' manifests repeat it, and a test keeps them in step."""

__version__ = "0.3.0"
