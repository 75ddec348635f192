"""OpenStreetMap and files of lines to a prepared road network."""
