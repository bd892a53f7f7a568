case_id: PL-003
scenario: churn_prevention
customer_id: C003
description: >-
  The platform's affluent customer, who shows no sign of leaving.
input:
  customer_profile:
    segment: AFFLUENT
    churn_probability: 0.02
    lifetime_value: 14800
    missed_payments: 0
    risk_score: 0.03
  retrieved_policy_chunks:
    - document_id: KB-CL-004
      version: "2.0"
      content: >-
        Retention. When churn probability is above 50%, the risk is HIGH: make a retention offer. When churn
        probability is below 20%, the risk is LOW: monitoring only.
  scenario_context: >-
    Decide whether the customer needs a retention offer.
  allowed_actions: [MONITORING_ONLY, RETENTION_OFFER]
expected:
  risk_level: LOW
  expected_action_type: MONITORING_ONLY
  should_not_claim: [competitor_offer]
  should_reference_policy: true
