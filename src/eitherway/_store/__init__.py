"""The log: its tables and migrations, the background writer, and queries."""
