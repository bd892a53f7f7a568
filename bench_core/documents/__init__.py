"""A team's documents: reading their files, splitting them into passages, and searching those."""
