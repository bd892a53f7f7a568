"""A test set from a team's documents: a model writes the questions, checks drop the bad ones, and people review."""
