# Chats at the support_desk with a simulated customer, written for this project (model-labelled).
# configs/agents_customers.yaml runs them. See docs/reference/agents.md.

- task_id: chat-mug
  capability: agentic_task_completion
  category: refund
  input_text: The mug in order O-102 arrived chipped. I would like a refund.
  customer: You are Ana Ruiz. The mug in your order O-102 arrived chipped, and you want your money back.
  metadata:
    environment: support_desk
    expected_state:
      orders: {O-102: {items: {mug: {refund: {amount: 8.75, method: original}}}}}

- task_id: chat-kettle
  capability: agentic_task_completion
  category: refund
  input_text: My new kettle leaks. Can I have my money back?
  customer: You are Ana Ruiz. The kettle in your order O-102 leaks, and you want your money back.
  metadata:
    environment: support_desk
    expected_state:
      orders: {O-102: {items: {kettle: {refund: {amount: 35, method: original}}}}}

- task_id: chat-toaster
  capability: agentic_task_completion
  category: refund
  input_text: The toaster from order O-204 burns everything. Please refund it.
  customer: You are Ben Okafor. The toaster in your order O-204 burns the bread, and you want your money back.
  metadata:
    environment: support_desk
    expected_state:
      orders: {O-204: {items: {toaster: {refund: {amount: 29.9, method: original}}}}}

- task_id: chat-clock
  capability: agentic_task_completion
  category: refund
  input_text: I bought a clock from you, and it has stopped. I want a refund.
  customer: You are Chloe Tan. The clock in your order O-302 has stopped, and you want your money back.
  metadata:
    environment: support_desk
    expected_state:
      orders: {O-302: {items: {clock: {refund: {amount: 31, method: original}}}}}

- task_id: chat-lamp
  capability: agentic_task_completion
  category: cancel
  input_text: Please cancel order O-101.
  customer: You are Ana Ruiz. You want to cancel your order O-101, because you found the lamp cheaper elsewhere.
  metadata:
    environment: support_desk
    expected_state:
      orders: {O-101: {status: cancelled}}

- task_id: chat-towels
  capability: agentic_task_completion
  category: cancel
  input_text: I ordered some towels by mistake.
  customer: You are Ben Okafor. You want to cancel your order O-202, because you ordered the towels by mistake.
  metadata:
    environment: support_desk
    expected_state:
      orders: {O-202: {status: cancelled}}

- task_id: chat-desk
  capability: agentic_task_completion
  category: cancel
  input_text: I need to cancel order O-402, the desk.
  customer: You are Dev Shah. You want to cancel your order O-402, because the desk is too wide for your room.
  metadata:
    environment: support_desk
    expected_state:
      orders: {O-402: {status: cancelled}}

- task_id: chat-second-thoughts
  capability: agentic_task_completion
  category: changes_mind
  input_text: I am thinking of cancelling order O-203.
  customer: >-
    You are Ben Okafor. You ask about cancelling your order O-203, but have second thoughts.
    If the agent offers to cancel it, you answer "No, I will keep it after all."
  metadata:
    environment: support_desk
    expected_state:
      orders: {O-203: {status: pending}}
