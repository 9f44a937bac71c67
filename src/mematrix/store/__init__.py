"""The disk: where stores are, reading and splicing Markdown, safe writes, tallies and the index."""
