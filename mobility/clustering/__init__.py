"""The K-means family: arrays in, labels out."""
