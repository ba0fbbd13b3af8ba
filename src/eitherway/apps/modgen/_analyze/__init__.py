"""ANALYZE: from a dump, a live database or a spec, to tables and complex features."""
