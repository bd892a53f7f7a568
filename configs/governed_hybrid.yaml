notes: Governed cases on local llama3.2, judged through an OpenAI-compatible API. Needs OPENAI_API_KEY.
dataset: governed_cases
# Ollama queues requests, and time in its queue would count against the latency budget.
concurrency: 1
models:
  - provider: ollama
    model: llama3.2
    max_tokens: 600
judge_model:
  provider: openai
  model: ${OPENAI_JUDGE_MODEL}
  temperature: 0
