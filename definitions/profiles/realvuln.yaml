# RealVuln's rules: each CWE of a finding is a finding, and one with no CWE is dropped.
schema_version: 1
match: [acceptable_cwes]
false_alarm: any
line_tolerance: 10
no_line_passes: true
split_cwes: true
max_range: 1
max_cwes: null
overall: pooled
mode: location
