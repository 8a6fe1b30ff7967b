"""Reading and committing the result folder."""
