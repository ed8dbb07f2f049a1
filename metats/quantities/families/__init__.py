"""The instances on which the book's facts are tested."""
