"""The local web page. Only `mematrix dashboard` loads it."""
