# The run behind the demo's recorded answers. See scripts/record_demo.py for the servers, and for how to record it again.
notes: Two small real models on the demo tasks, through llama.cpp servers whose chat template offers tools.
run_id: smollm
dataset: [demo, rag_sample, tool_use_sample, agent_support_desk, agent_records]
concurrency: 1
models:
  - name: SmolLM2-135M
    provider: openai_compatible
    model: SmolLM2-135M-Instruct
    api_base: ${SMOLLM_135M_URL:-http://127.0.0.1:8093/v1}
    temperature: 0
    max_tokens: 128
    timeout_s: 300
  - name: SmolLM2-360M
    provider: openai_compatible
    model: SmolLM2-360M-Instruct
    api_base: ${SMOLLM_360M_URL:-http://127.0.0.1:8094/v1}
    temperature: 0
    max_tokens: 128
    timeout_s: 300
