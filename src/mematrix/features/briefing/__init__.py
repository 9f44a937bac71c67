"""What an agent is told: at the start of a session, and when a prompt or a file calls for more."""
