"""Reading English and Chinese: tokens, dates, duplicates, secrets, and every list of cue words."""
