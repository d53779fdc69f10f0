"""The resident process of a home, which holds the policy and the one copy of the model.

The first caller starts it, and it leaves when it is idle. Whoever cannot reach it does the work itself.

- `connection.py` finds or starts it, and frames the messages. A hook imports little else.
- `server.py` accepts connections and knows when to leave. `cli/resident.py` gives it its work.
- `classifier.py` lets a gateway use its model.
"""
