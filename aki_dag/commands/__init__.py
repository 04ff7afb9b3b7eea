"""What each `aki` command does. cli.py imports one only when it is called, so that `aki --help` is instant."""
