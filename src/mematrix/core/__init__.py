"""Pure logic: no disk (bar the packaged data), no clock, no terminal."""
