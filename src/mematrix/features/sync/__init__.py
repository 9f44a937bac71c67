"""`sync`: copying memory into the files that agents already read, and adopting what was typed there."""
