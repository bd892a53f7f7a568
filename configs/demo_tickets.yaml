notes: Route support tickets with a small local model, under two prompts and two checks.
run_id: tickets
dataset: datasets/demo/tickets/tasks.csv
models:
  - name: SmolLM2-360M
    provider: ollama
    model: ${TICKETS_MODEL:-smollm2:360m}
    temperature: 0
    max_tokens: 120
concurrency: 1
prompts:
  - name: plain
    user: "Which team should handle this ticket: billing, bug, account or shipping?\n\n{{ question }}"
  - name: examples
    system: "Route each ticket to one team: billing, bug, account or shipping. Reply with that one word."
    user: "{{ question }}"
    examples:
      - {user: The total on my bill looks too high., assistant: billing}
      - {user: Clicking Save shows an error., assistant: bug}
      - {user: I cannot sign in., assistant: account}
      - {user: When will my package come?, assistant: shipping}
checks:
  - {name: team, type: label}
  - {name: short, type: max_words, value: 5, required: false}
