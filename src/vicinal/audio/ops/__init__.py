"""Audio ops, by topic."""
