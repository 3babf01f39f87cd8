"""Policies as YAML, TOML or JSON files. Loading one runs none of its code."""

from .loading import load_policy

__all__ = ["load_policy"]
