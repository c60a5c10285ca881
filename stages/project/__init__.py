"""What every stage and command knows about a DVC project."""
