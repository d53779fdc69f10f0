"""Finding receipts quickly, through an index that can always be rebuilt from the log."""
