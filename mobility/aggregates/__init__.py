"""Counts of people by zone."""
