"""Reports: they read a result folder, and never train."""
