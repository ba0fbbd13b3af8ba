"""`eitherway serve`: a file's decisions over HTTP."""
