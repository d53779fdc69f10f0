"""From an action to a finite set of facts. All comparing of strings and amounts happens here."""
