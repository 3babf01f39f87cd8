"""Measurements of guardhook. docs/performance.md gives the method and the figures."""
