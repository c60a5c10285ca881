"""The one training loop, and DYMatch."""
