"""`remote`: keeping the personal store in step with a git remote of the user's own."""
