"""What the commands that verify and prove read, check and report."""
