"""Text as a model would read it, whatever it was dressed up as."""
