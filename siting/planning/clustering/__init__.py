"""The methods that cluster by straight lines: k-means, hierarchies and EM."""
