"""What it costs to get from a site to an accident."""
