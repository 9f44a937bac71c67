"""Which project a folder is in, and knowing it again after it is moved or cloned."""
