"""Scanners that find things in text. Each serves whole texts and streams."""
