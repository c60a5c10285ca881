"""Backbone features: computing them, and the views that they are made of."""
