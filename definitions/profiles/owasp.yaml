# OWASP Benchmark's scorecard: a finding counts, for or against, only with the case's CWE.
schema_version: 1
match: [cwe]
also_accept:
  564: [89]
false_alarm: matching
line_tolerance: null
max_range: 1
max_cwes: 3
overall: mean
mode: class
