"""Questions about Shoots and fleets. Pure, and never on the request path."""
