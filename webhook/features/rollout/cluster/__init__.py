"""What `rollout` reads and writes."""
