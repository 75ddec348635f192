"""The page, sentences and files of a comparison."""
