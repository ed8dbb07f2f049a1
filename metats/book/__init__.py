"""Execute the notebooks and render them as a book."""
