"""Retrieval for the models that have a `corpus`. Each question is searched for once, before any model is called."""
