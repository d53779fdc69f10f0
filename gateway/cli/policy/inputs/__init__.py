"""The policy, the tools and the call that a command is about."""
