"""Where on Earth a file's rows lie, and which points cannot be right."""
