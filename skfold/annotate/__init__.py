"""Transformers that add embeddings, profiles, contacts or an MSA to proteins."""
