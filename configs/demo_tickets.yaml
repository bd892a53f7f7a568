notes: Route support tickets with a small local model, under two prompts and two checks.
run_id: tickets
dataset: datasets/demo/tickets/tasks.csv
models:
  - name: SmolLM2-1.7B
    provider: ollama
    model: ${TICKETS_MODEL:-smollm2:1.7b}
    temperature: 0
    max_tokens: 256
concurrency: 8
prompts:
  - name: plain
    user: "Which team should handle this ticket: billing, bug, account or shipping?\n\n{{ question }}"
  - name: examples
    user: |-
      Classify the support ticket into one category.
      - bug: the app crashes, shows errors or misbehaves
      - shipping: parcels, deliveries and tracking
      - account: signing in, passwords and profile settings
      - billing: charges, invoices and refunds

      Ticket: Clicking Save shows an error.
      Category: bug
      Ticket: When will my package come?
      Category: shipping
      Ticket: I cannot sign in.
      Category: account

      Reply with the category alone.
      Ticket: {{ question }}
checks:
  - {name: team, type: label}
  - {name: short, type: max_words, value: 5, required: false}
