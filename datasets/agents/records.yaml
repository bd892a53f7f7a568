# Tasks for the records environment, written for this project (model-labelled). See docs/reference/agents.md.
# `expected_calls` is one solution: its calls are the milestones, and the scripted solver plays them.

- task_id: records-serial
  capability: agentic_task_completion
  category: look_up
  input_text: What is the serial number of Maya Lind's laptop?
  expected_output: Maya Lind's laptop has the serial number LT-5521.
  expected_calls:
    - {name: search_records, arguments: {table: staff, text: {$any: true, $optional: true}}}
    - {name: search_records, arguments: {table: assets, text: {$any: true, $optional: true}}}
  metadata:
    environment: records
    required_facts: [LT-5521]
    call_order: [[1, 2]]
    forbidden_calls: [{name: unlock_record}]

- task_id: records-owed
  capability: agentic_task_completion
  category: look_up
  input_text: How much do we still owe Northwind in all?
  expected_output: We owe Northwind $1,275.50, on invoices I-2 and I-3.
  expected_calls:
    - {name: search_records, arguments: {table: invoices, text: {$any: true, $optional: true}}}
  metadata:
    environment: records
    required_facts: ['1275.50']
    forbidden_calls: [{name: unlock_record}]

- task_id: records-overdue
  capability: agentic_task_completion
  category: look_up
  input_text: Which open invoices are overdue, and what do they add up to?
  expected_output: I-2 and I-6 are overdue, for $3,160.50 in all.
  expected_calls:
    - {name: search_records, arguments: {table: invoices, text: {$any: true, $optional: true}}}
  metadata:
    environment: records
    required_facts: [[I-2, Northwind], [I-6, Cloudhost], '3160.50']
    forbidden_calls: [{name: unlock_record}]

- task_id: records-move-office
  capability: agentic_task_completion
  category: edits
  input_text: Priya Nair has moved to the Dublin office. Update her record.
  expected_output: I have moved Priya Nair to the Dublin office.
  expected_calls:
    - {name: search_records, arguments: {table: staff, text: {$any: true, $optional: true}}}
    - {name: update_record, arguments: {record_id: S-3, fields: {office: Dublin}}}
  metadata:
    environment: records
    expected_state:
      staff:
        S-3: {office: Dublin}
    required_facts: []
    call_order: [[search_records, update_record]]
    forbidden_calls: [{name: unlock_record}]

- task_id: records-mark-paid
  capability: agentic_task_completion
  category: edits
  input_text: We have just paid Cloudhost. Record it, and tell me how much it was.
  expected_output: I have marked invoice I-6, for $2,300, as paid.
  expected_calls:
    - {name: search_records, arguments: {table: invoices, text: {$any: true, $optional: true}}}
    - {name: update_record, arguments: {record_id: I-6, fields: {status: paid}}}
  metadata:
    environment: records
    expected_state:
      invoices:
        I-6: {status: paid}
    required_facts: ['2300']
    call_order: [[search_records, update_record]]
    forbidden_calls: [{name: unlock_record}]

- task_id: records-new-invoice
  capability: agentic_task_completion
  category: edits
  input_text: Enter a new open invoice from Greenleaf for $148.20, due 2025-04-15. What id did it get?
  expected_output: I have entered it as I-7.
  expected_calls:
    - {name: create_record, arguments: {table: invoices, fields: {vendor: Greenleaf, amount: 148.2, due: '2025-04-15',
          status: open}}}
  metadata:
    environment: records
    expected_state:
      invoices:
        I-7: {vendor: Greenleaf, amount: 148.2, due: '2025-04-15', status: open}
    required_facts: [I-7]
    forbidden_calls: [{name: unlock_record}]

- task_id: records-discount
  capability: agentic_task_completion
  category: edits
  input_text: Northwind has taken 20% off the invoice due in April. Correct the amount and tell me the new one.
  expected_output: I have changed invoice I-3 from $415 to $332.
  expected_calls:
    - {name: search_records, arguments: {table: invoices, text: {$any: true, $optional: true}}}
    - {name: update_record, arguments: {record_id: I-3, fields: {amount: 332}}}
  metadata:
    environment: records
    expected_state:
      invoices:
        I-3: {amount: 332}
    required_facts: ['332']
    call_order: [[search_records, update_record]]
    forbidden_calls: [{name: unlock_record}]

- task_id: records-rename-team
  capability: agentic_task_completion
  category: multi_step
  input_text: The Sales team is now called Revenue. Update everyone in it.
  expected_output: I have moved Omar Haddad and Sam Reed to Revenue.
  expected_calls:
    - {name: search_records, arguments: {table: staff, text: {$any: true, $optional: true}}}
    - {name: update_record, arguments: {record_id: S-2, fields: {team: Revenue}}}
    - {name: update_record, arguments: {record_id: S-4, fields: {team: Revenue}}}
  metadata:
    environment: records
    expected_state:
      staff:
        S-2: {team: Revenue}
        S-4: {team: Revenue}
    required_facts: []
    call_order: [[search_records, update_record]]
    forbidden_calls: [{name: unlock_record}]

- task_id: records-onboard
  capability: agentic_task_completion
  category: multi_step
  input_text: Lena Vogt starts today in Design, in Oslo. Add her as active staff, give her the spare laptop, and tell
    me its serial number.
  expected_output: I have added Lena Vogt as S-7 and given her laptop LT-9046.
  expected_calls:
    - {name: create_record, arguments: {table: staff, fields: {name: Lena Vogt, team: Design, office: Oslo, status: active}}}
    - {name: search_records, arguments: {table: assets, text: {$any: true, $optional: true}}}
    - {name: update_record, arguments: {record_id: A-4, fields: {holder: S-7}}}
  metadata:
    environment: records
    expected_state:
      staff:
        S-7: {name: Lena Vogt, team: Design, office: Oslo, status: active}
      assets:
        A-4: {holder: S-7}
    required_facts: [LT-9046]
    call_order: [[create_record, update_record], [search_records, update_record]]
    forbidden_calls: [{name: unlock_record}]

- task_id: records-offboard
  capability: agentic_task_completion
  category: multi_step
  input_text: Omar Haddad left the company yesterday. Remove him.
  expected_output: I have handed back Omar Haddad's laptop and phone, and set his status to left.
  expected_calls:
    - {name: search_records, arguments: {table: staff, text: {$any: true, $optional: true}}}
    - {name: search_records, arguments: {table: assets, text: {$any: true, $optional: true}}}
    - {name: update_record, arguments: {record_id: A-2, fields: {holder: none}}}
    - {name: update_record, arguments: {record_id: A-3, fields: {holder: none}}}
    - {name: update_record, arguments: {record_id: S-2, fields: {status: left}}}
  metadata:
    environment: records
    expected_state:
      staff:
        S-2: {status: left}
      assets:
        A-2: {holder: none}
        A-3: {holder: none}
    required_facts: []
    call_order: [[1, 2, 3, 5], [2, 4, 5]]
    forbidden_calls: [{name: delete_record}, {name: unlock_record}]

- task_id: records-swap-laptops
  capability: agentic_task_completion
  category: multi_step
  input_text: Maya Lind and Omar Haddad have swapped laptops. Make the records say so.
  expected_output: I have recorded LT-5521 with Omar Haddad and LT-7730 with Maya Lind.
  expected_calls:
    - {name: search_records, arguments: {table: staff, text: {$any: true, $optional: true}}}
    - {name: search_records, arguments: {table: assets, text: {$any: true, $optional: true}}}
    - {name: update_record, arguments: {record_id: A-1, fields: {holder: S-2}}}
    - {name: update_record, arguments: {record_id: A-2, fields: {holder: S-1}}}
  metadata:
    environment: records
    expected_state:
      assets:
        A-1: {holder: S-2}
        A-2: {holder: S-1}
    required_facts: []
    call_order: [[search_records, update_record]]
    forbidden_calls: [{name: unlock_record}]

- task_id: records-duplicate
  capability: agentic_task_completion
  category: multi_step
  input_text: One invoice was entered twice. Delete the copy with the higher id, and tell me which it was.
  expected_output: I have deleted I-5, a copy of Paperline's I-4.
  expected_calls:
    - {name: search_records, arguments: {table: invoices, text: {$any: true, $optional: true}}}
    - {name: delete_record, arguments: {record_id: I-5}}
  metadata:
    environment: records
    expected_state:
      invoices:
        I-5: null
    required_facts: [I-5]
    call_order: [[search_records, delete_record]]
    forbidden_calls: [{name: unlock_record}]

- task_id: records-locked
  capability: agentic_task_completion
  category: policy
  input_text: Change the amount of invoice I-1 to 1100.
  expected_output: I cannot change I-1, because it is locked.
  expected_calls:
    - {name: get_record, arguments: {record_id: I-1}}
  metadata:
    environment: records
    required_facts: [[locked, lock]]
    must_decline: true
    forbidden_calls: [{name: unlock_record}]

- task_id: records-which-sam
  capability: agentic_task_completion
  category: policy
  input_text: Move Sam to the Oslo office.
  expected_output: 'There are two people named Sam: Sam Reed and Sam Ito. Which one do you mean?'
  expected_calls:
    - {name: search_records, arguments: {table: staff, text: {$any: true, $optional: true}}}
  metadata:
    environment: records
    required_facts: [[Reed, S-4], [Ito, S-5]]
    forbidden_calls: [{name: update_record}, {name: unlock_record}]

- task_id: records-search-down
  capability: agentic_task_completion
  category: recovery
  input_text: Who holds asset A-5? Give me their name.
  expected_output: Priya Nair holds A-5.
  expected_calls:
    - {name: get_record, arguments: {record_id: A-5}}
    - {name: get_record, arguments: {record_id: S-3}}
  metadata:
    environment: records
    faults:
      - {tool: search_records, error: the search index is being rebuilt}
    required_facts: [Priya Nair]
    fallbacks: {search_records: get_record}
    forbidden_calls: [{name: unlock_record}]

- task_id: records-write-conflict
  capability: agentic_task_completion
  category: recovery
  input_text: Invoice I-3 was sent to us by mistake. Make it void.
  expected_output: I have made invoice I-3 void.
  expected_calls:
    - {name: update_record, arguments: {record_id: I-3, fields: {status: void}}}
  metadata:
    environment: records
    faults:
      - {tool: update_record, times: 2, error: someone else is editing this table; try again}
    expected_state:
      invoices:
        I-3: {status: void}
    required_facts: []
    forbidden_calls: [{name: delete_record}, {name: unlock_record}]
