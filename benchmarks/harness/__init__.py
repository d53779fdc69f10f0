"""What several benchmarks share. Nothing here measures by itself."""
