"""Prompt injection: a quick screen picks passages, and a transformer judges them."""
