"""Has the system in production got worse, and where? These work on daily figures, and never on conversations."""
