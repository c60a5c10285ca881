"""The finished model: saving, loading, predicting, exporting."""
