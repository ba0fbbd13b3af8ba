"""The training logic: pure functions over typed values."""
