"""From a few labels and the structure of the pool to a label for every image."""
