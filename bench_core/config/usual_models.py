"""The hosted models that defaults, forms and shipped configs use. Pre-flight warns when one is about to retire."""

SMALL_OPENAI = "gpt-5.6-luna"
LARGE_OPENAI = "gpt-5.6-terra"
THROUGH_LITELLM = "anthropic/claude-sonnet-5"
FOR_VARIABLES = {"OPENAI_GENERATION_MODEL": SMALL_OPENAI, "OPENAI_JUDGE_MODEL": LARGE_OPENAI}
"""What a config gets for `${NAME}` when that is not set."""

ENTAILMENT_JUDGE = "MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli"
"""The local judge for users with no key. Its weights in checks/entailment/ were fitted for this model."""
