"""Tables encoded for counting."""
