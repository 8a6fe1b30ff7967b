"""What every layer may use: arrays, time, geometry, errors and file writing."""
