"""The entailment judge: a small local model that reads answers for users who have no key."""
