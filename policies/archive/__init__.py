"""A policy as one document, from which any later release can derive its verdicts again."""
