"""What `run` and `replay` need to take a decision over many inputs."""
