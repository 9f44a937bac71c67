"""One reader for each format of transcript."""
