"""A file per verb: its options and what it prints. Heavy imports wait until the verb runs."""
