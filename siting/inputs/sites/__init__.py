"""Files of units and candidates to `Sites`."""
