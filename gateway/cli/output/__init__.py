"""What several commands show to a person, or ask of one."""
