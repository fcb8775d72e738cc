"""Files, clusters and Prometheus as the commands read them."""
