# The JSON of Codex's review.
schema_version: 1
when: type(findings) == 'array' && (contains(keys(@), 'overall_correctness') || findings[0].code_location)
findings: findings
fields:
  cwe: cwe(title, body)
  severity: (priority != `null` && join('', ['P', to_string(priority)])) || match(title, 'P[0-3]')
  confidence: confidence_score
  description: body
# A reply that Codex could not parse becomes an explanation with a blank verdict.
failed: >-
  !findings && !match(overall_correctness, '(?i)^(?:the )?(?:patch is )?correct')
  && join(' ', ['it lists nothing, and does not call the patch correct:', overall_explanation || ''])
