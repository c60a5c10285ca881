"""Files that survive a crash, and caches that can be deleted."""
