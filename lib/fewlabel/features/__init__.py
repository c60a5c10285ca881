"""The views that backbone features are made of."""
