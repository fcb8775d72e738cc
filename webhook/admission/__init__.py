"""The decisions. They take values, the date among them, and return values."""
