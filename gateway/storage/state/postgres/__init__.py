"""Keeps the state in PostgreSQL, for replicas to share. Only `address` can be imported without psycopg.

Start at `database`. `connection` bounds every wait, `connector` connects in the background, `dialect`
adapts the stores' SQL, and `migration` applies the `schema`.
"""
