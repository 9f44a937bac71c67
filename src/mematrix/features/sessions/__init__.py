"""`sessions`: any agent's past sessions, listed, searched and read back."""
