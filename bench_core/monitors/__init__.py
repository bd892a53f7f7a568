"""Watch a system in production: take in its conversations, grade them, and raise an alert when it gets worse."""
