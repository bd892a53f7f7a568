"""A run's grader, with the provider's embedder if it needs one."""

from bench_core.config.run import RunConfig
from bench_core.scoring.grader import Grader


def build_grader(config: RunConfig) -> Grader:
    if config.semantic_similarity == "provider" and config.embedding_model:
        from bench_core.targets.embeddings import provider_embedder

        return Grader(config, provider_embedder(config.embedding_model))
    return Grader(config)
