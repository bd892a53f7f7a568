# The run behind the demo's recorded answers. See scripts/record_demo.py for the servers, and for how to record it again.
notes: Three sizes of SmolLM2 on a sample of the demo tasks, through llama.cpp servers whose chat template offers tools.
run_id: smollm
dataset:
  - {name: demo, sample_size: 216}
  - tool_use_sample
  - {name: agent_support_desk, sample_size: 12}
seed: 37  # With this seed, the sample has the three tasks whose references are wrong on purpose.
concurrency: 8
models:
  - &smollm
    name: SmolLM2-135M
    provider: openai_compatible
    model: SmolLM2-135M-Instruct
    api_base: ${SMOLLM_135M_URL:-http://127.0.0.1:8093/v1}
    temperature: 0
    max_tokens: 768
    timeout_s: 1800
    parameters: {repeat_penalty: 1.1}  # Without it, small models often repeat a sentence until the limit.
  - <<: *smollm
    name: SmolLM2-360M
    model: SmolLM2-360M-Instruct
    api_base: ${SMOLLM_360M_URL:-http://127.0.0.1:8094/v1}
  - <<: *smollm
    name: SmolLM2-1.7B
    model: SmolLM2-1.7B-Instruct
    api_base: ${SMOLLM_1_7B_URL:-http://127.0.0.1:8095/v1}
