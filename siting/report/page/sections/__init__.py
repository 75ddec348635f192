"""The sections beneath a page's map."""
