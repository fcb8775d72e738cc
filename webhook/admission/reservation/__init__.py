"""What a pool should reserve, and which of its values are the webhook's to write."""
