"""Data sets: the catalogue, the generators, and the readers of users' files."""
