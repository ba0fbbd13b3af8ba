"""EXECUTE: from a module to files. The same module always gives the same bytes."""
