"""The text ops."""
