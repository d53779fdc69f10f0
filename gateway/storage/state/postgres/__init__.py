"""The state of many replicas, in PostgreSQL. Of these modules only `address` is free of psycopg."""
