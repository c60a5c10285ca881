"""The networks, their weights, and the hardware they run on."""
