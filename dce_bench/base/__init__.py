"""What every layer shares. Nothing here imports another part of the package."""
