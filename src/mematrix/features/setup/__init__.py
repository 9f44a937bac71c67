"""`setup`: the interview."""
