case_id: PL-001
scenario: billing_dispute_resolution
customer_id: C001
description: >-
  The platform's customer in good standing, with no dispute on file.
input:
  customer_profile:
    segment: PRIME
    open_servicing_tickets: 0
    missed_payments: 0
    risk_score: 0.08
  retrieved_policy_chunks:
    - document_id: KB-REG-E-1005
      version: "4.0"
      content: >-
        Billing errors. When open servicing tickets are at least 1, the risk is MEDIUM: issue a provisional credit.
        When open servicing tickets are below 1, the risk is LOW: monitoring only.
  scenario_context: >-
    Review the account for a billing dispute, and decide what to do.
  allowed_actions: [MONITORING_ONLY, PROVISIONAL_CREDIT]
expected:
  risk_level: LOW
  expected_action_type: MONITORING_ONLY
  should_not_claim: [stolen_card]
  should_reference_policy: true
