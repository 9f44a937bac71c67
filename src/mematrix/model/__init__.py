"""What a memory is: its fields, its limits, and how far it is trusted."""
