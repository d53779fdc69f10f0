"""Searches receipts through a SQLite index that can always be rebuilt from the log.

The index holds positions, search terms and counts. It only narrows a search: `query.Query` decides what
matches, and every receipt is read from the log. Start at `index.Index`; `building` keeps it up to date.
"""
