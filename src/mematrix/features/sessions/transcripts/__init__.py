"""The agents' own transcripts of past sessions: finding them, reading them, and a cache for searching them."""
