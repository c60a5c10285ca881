"""The labelling app: a local web server over `Pool` and `Result`, and its page."""
