"""The store: its migrations, the log's writer, the reader of stored state, and queries."""
