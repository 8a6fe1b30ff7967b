"""From a person's locations to points that K-means can cluster."""
