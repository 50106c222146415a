"""Shared by every layer: records, protocols, the registry, the options, settings and errors."""
