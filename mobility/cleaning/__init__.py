"""From loaded rows to records that can be trusted, with a count of every change."""
