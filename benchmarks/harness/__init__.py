"""What the speed benchmarks share. Whatever a peer's process imports uses the standard library alone."""
