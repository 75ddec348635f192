"""From a result to sentences, maps, pages and files. Imports run files > page > map > words."""
