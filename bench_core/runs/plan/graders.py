"""A run's grader, with the provider's embedder if it needs one."""

from bench_core.checks.context import DatasetProfile
from bench_core.checks.grader import Grader
from bench_core.config.run import RunConfig
from bench_core.runs.execute.daily_budget import embedder_within_daily_budget


def build_grader(config: RunConfig, profile: DatasetProfile | None = None) -> Grader:
    if config.semantic_similarity == "provider" and config.embedding_model:
        from bench_core.targets.embeddings import provider_embedder

        model = config.embedding_model
        return Grader(config, embedder_within_daily_budget(provider_embedder(model), model, config), profile)
    return Grader(config, None, profile)
