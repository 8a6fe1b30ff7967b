"""The dashboard. It reads results and holds no analysis."""
