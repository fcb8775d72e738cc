"""The files that the planning commands read, beside Shoots and profiles."""
