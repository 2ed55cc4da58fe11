schema_version: 2
cases:
- case_id: author-flawed
  language: python
  pair_id: author
  pin:
    kind: git
    name: shop
    version: 538097973f5c2bb2a19cb9f1fe3ae4a15c7b92c7
  exhaustive: false
  is_vulnerable: true
  cwe: CWE-89
  sink_file: books.py
  expected_sink_lines:
  - - 5
    - 5
- case_id: author-fixed
  language: python
  pair_id: author
  pin:
    kind: git
    name: shop
    version: b86c3ada6035d9a0b932eda880a2595f087d2d39
  exhaustive: false
  is_vulnerable: false
  cwe: CWE-89
  sink_file: books.py
  expected_sink_lines:
  - - 5
    - 5
