"""`eitherway coach`."""
