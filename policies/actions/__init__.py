"""From a call to its effects on canonical targets."""
