"""Output that several commands share: tables, progress lines and confirmations."""
