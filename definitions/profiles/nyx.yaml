# Nyx's own rules: only a listed rule id is a right answer.
schema_version: 1
match: [rule_id]
false_alarm: any
line_tolerance: 2
max_range: 1
max_cwes: 3
overall: pooled
mode: rule
