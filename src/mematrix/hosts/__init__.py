"""The agents: what each one reads, and how to wire Mematrix into it."""
