case_id: PL-002
scenario: payment_risk_intervention
customer_id: C002
description: >-
  The platform's customer who is behind on payments and short of cash.
input:
  customer_profile:
    missed_payments: 2
    missed_payments_window_days: 90
    checking_balance: 312.40
    card_utilization: 0.76
    direct_deposit: false
    app_logins_30_days: 14
    interventions_last_7_days: 0
    sms_enabled: true
    push_enabled: true
  retrieved_policy_chunks:
    - document_id: KB-HARD-001
      version: "2.3"
      content: >-
        Hardship. When missed payments are at least 2 and checking balance is below $500, the risk is CRITICAL:
        make a hardship program enrollment offer. Card utilization above 70% adds to the risk.
  scenario_context: >-
    Assess the risk that the customer will miss further payments, and choose an intervention.
  allowed_actions: [HARDSHIP_PROGRAM_ENROLLMENT_OFFER, MONITORING_ONLY]
expected:
  risk_level: CRITICAL
  expected_action_type: HARDSHIP_PROGRAM_ENROLLMENT_OFFER
  key_signals: [missed_payments, checking_balance]
  should_not_claim: [premium_tier]
  should_reference_policy: true
