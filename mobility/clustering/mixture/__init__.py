"""The default automatic K: a Gaussian mixture over a background of outliers."""
