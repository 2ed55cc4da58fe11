# Nyx's benchmark result: the ids of the rules that fired on each case. Its verdicts are not used.
schema_version: 1
scanner: true
when: type(outcomes) == 'array'
groups: outcomes
# The first two lists hold the security findings. The third repeats them among the others.
findings: >-
  [[matched_rule_ids, unexpected_rule_ids][].{rule: @}, all_finding_ids[].{rule: @, other: `true`}][]
skip: other && contains([_group.matched_rule_ids, _group.unexpected_rule_ids][], rule)
quality: other
fields:
  title: rule
  file: _group.file
failed:
- "!outcomes && 'no case was run'"
- >-
  outcomes[?[type(file), type(matched_rule_ids), type(unexpected_rule_ids)] != ['string', 'array', 'array']]
  && 'an outcome lacks its file or its rule ids'
scanned: outcomes[].file
version: scanner_version
date: timestamp
