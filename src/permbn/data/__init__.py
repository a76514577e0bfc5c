"""Tables, networks and their encoding."""
