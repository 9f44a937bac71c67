"""What agents were given, and what changed in memory: noting it, and showing it."""
