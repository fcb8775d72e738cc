"""Certificates and their rotation plan. Pure but for key generation."""
