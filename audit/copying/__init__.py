"""Taking a log's lines elsewhere byte for byte, and laying them out as a log again."""
