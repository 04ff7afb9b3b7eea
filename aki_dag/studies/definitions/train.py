"""The definitions study's development."""
