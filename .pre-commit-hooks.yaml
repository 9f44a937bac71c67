- id: mematrix-sync-check
  name: Check that the memory blocks are up to date
  description: Fails if CLAUDE.md, AGENTS.md or another synced file differs from the memory in .mematrix/.
  entry: mematrix sync --check
  language: python
  pass_filenames: false
  # A deleted topic file matches no pattern, and the settings may name any file.
  always_run: true

- id: mematrix-sync
  name: Update the memory blocks
  description: Rewrites the memory blocks from .mematrix/, for you to stage.
  entry: mematrix sync
  language: python
  pass_filenames: false
  always_run: true
