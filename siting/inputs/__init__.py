"""Files to accidents, sites, roads and travel tables, with every row accounted for."""
