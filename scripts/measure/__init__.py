"""Measurements of hexzero beside its peers."""
