"""A classifier as it is saved, in a learned file or in the store."""
