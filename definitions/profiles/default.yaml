# For the bundled corpus and your own labels. docs/scoring.md explains each key.
schema_version: 1
match: [rule_id, cwe_family]
false_alarm: any
line_tolerance: 2
max_range: 30
max_cwes: 3
overall: pooled
mode: rule
