"""Frozen types for what the webhook reads, and the parsers that make them."""
