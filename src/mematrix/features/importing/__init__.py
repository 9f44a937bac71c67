"""`import`: bringing in the memory that other tools keep."""
