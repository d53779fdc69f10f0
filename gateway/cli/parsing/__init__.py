"""The parser, its help, and the options that several commands share."""
