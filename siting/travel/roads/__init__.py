"""Travel along a road network."""
