notes: Governed cases on an OpenAI-compatible API, with a larger model judging a smaller one. Needs OPENAI_API_KEY.
dataset: governed_cases
models:
  - provider: openai
    model: ${OPENAI_GENERATION_MODEL}
    max_tokens: 4000  # A reasoning model's thinking counts too.
judge_model:
  provider: openai
  model: ${OPENAI_JUDGE_MODEL}
