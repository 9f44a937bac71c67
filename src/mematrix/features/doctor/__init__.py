"""`doctor`: the checks, and the repairs."""
