"""Batches of whole people, and running work on them: on threads or on Dask."""
