"""From the locations of a batch of people to their places, stays and roles."""
