"""Files of accidents or calls to `Accidents`, with every row accounted for."""
