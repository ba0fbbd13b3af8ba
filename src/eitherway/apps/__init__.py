"""The apps. Each is an extra, and is known to the library only by its entry point."""
