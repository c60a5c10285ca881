"""A label for every image, and a model, from a handful of labels."""
