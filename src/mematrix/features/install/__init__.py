"""Adding the skills, server and hooks to an agent's settings, and taking them out."""
