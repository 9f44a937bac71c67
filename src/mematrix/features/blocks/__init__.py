"""The memory block in the files that agents already read, such as AGENTS.md."""
