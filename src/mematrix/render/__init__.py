"""A memory as a line for an agent, and sharing a budget between memories."""
