"""The server's side of a team. Importing any module here but `roles` loads the PostgreSQL driver.

- An `office` is one thread's hold on the database.
- `calls` answers laptops. `intake` appends their receipts to the fleet's log, where `audit` finds them.
- `laptops` and `published` are the registers, and `coverage` is the lead's view of both.
"""
