"""From a result to pages, sentences and files."""
