"""The methods that bring accidents within a distance: `cover` and `center`."""
