# What `codex review` prints. A clean review is free text, so only its JSON can be read as one.
schema_version: 1
pattern: '^- (?:\[[ x]\] )?(?P<title>.{1,300}) \u2014 (?P<file>.{1,500}:\d+(?:-\d+)?)[ \t]*$'
when: findings && match(text, '(?m)^(?:Full review comments|Review comment):|^- \[P[0-3]\] ')
fields:
  cwe: cwe(title, text)
  severity: match(title, 'P[0-3]')
  description: match(text, '(?s)\n\s*(.+)')
