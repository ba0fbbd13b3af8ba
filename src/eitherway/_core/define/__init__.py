"""The decorator, and what it learns from a rule: its options, signature and fingerprint."""
