"""The pipeline, wired once: a module for each stage that learns, and `Pool` and `Result` over them."""
