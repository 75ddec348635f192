"""What the terminal and the pages say, as plain text."""
