"""Results as text, and in the formats that other programs read."""
