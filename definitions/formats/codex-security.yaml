# Codex Security's findings.json.
schema_version: 1
when: documentType == 'codex-security.findings'
findings: findings
fields:
  # Only the first three count, and an entry point or a wrapper is not where the flaw is.
  locations: >-
    [locations[?role == 'root_control'] | [:1], locations[?role == 'sink'],
    locations[?role == 'root_control'], locations][]
  cwe: taxonomy.cwe
  class: taxonomy.category
  severity: severity.level
  confidence: confidence.level
  description: summary
