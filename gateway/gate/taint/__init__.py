"""What a session has read, and what that means for its next call."""
