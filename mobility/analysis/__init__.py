"""One batch from records to tables, and from tables back to arrays."""
