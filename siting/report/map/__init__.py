"""What a map draws, as data."""
