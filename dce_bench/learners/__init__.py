"""Base learners: QDA, the nearest-neighbour rule and C4.5."""
