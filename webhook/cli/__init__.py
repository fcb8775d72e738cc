"""Commands, file input and rendering. A command imports what only it needs when it runs."""
