"""Checking a stream as it flows: one implementation for generators, SDK streams and raw bytes."""
