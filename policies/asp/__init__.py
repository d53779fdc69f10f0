"""From facts to a verdict, by answer set programming."""
