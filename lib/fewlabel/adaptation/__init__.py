"""DAM: making features that fit the task and ignore the domain."""
