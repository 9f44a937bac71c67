"""Reading memory that other tools keep: a module for each sort of source, and one that finds the sources."""
