"""`eitherway compose`."""
