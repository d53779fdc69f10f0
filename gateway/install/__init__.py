"""Puts Gatewright into agent clients' settings (`clients/`), and checks the set-up (`doctor/`)."""
