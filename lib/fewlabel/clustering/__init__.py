"""K-means and neighbour search with FAISS, and the confident subset. Nothing here imports torch."""
