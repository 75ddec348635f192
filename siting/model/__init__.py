"""The plain types that the other layers hand to each other."""
