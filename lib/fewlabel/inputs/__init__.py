"""Reading images and labels as people have them."""
