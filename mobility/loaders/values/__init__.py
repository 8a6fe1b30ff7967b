"""Times, ids and coordinates, however they are written."""
