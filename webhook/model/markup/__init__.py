"""YAML and JSON text, read as kubectl reads it."""
