"""Answer questions about stored results. A `Selection` says which, and the `Engine` reads the columns that it needs."""
