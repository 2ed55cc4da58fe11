# Markdown with a numbered heading for each finding, as Claude's /security-review writes it.
schema_version: 1
pattern: '(?i)^(?:#{1,6} |\*\*)[* ]{0,4}(?:Vuln(?:erability)?|Finding|Issue) #?\d+[*:. \u2013\u2014-]+(?P<title>.*)'
clean: '(?i)\bno (?:[\w,/-]+ ){0,6}(?:vulnerabilit(?:y|ies)|findings|security issues)\b'
# Any model may say that it found nothing, so that counts only under a heading or from a named tool.
when: >-
  findings[?file || location || match(text, '\w\.[A-Za-z]\w*:\d')]
  || (!findings && clean && match(text, '(?im)^#+ .{0,40}security review'))
when_named: "!findings && clean"
skip: match(title, '(?i)false positive|ruled out')
fields:
  file: >-
    match(title, '`([^`]+:\d[\d,\u2013 -]*)`')
    || match(join(' ', [title || '', file || location || '']),
    '(?<![^\s`(*\[])[^\s`(*\[:]+\.[A-Za-z]\w*:\d+(?:-\d+)?')
    || match(file || location, '[^\s`,]+') || match(title, '`([^`\s]+\.\w+)`\W*$')
    || match(text, '(?<![^\s`(*\[])[^\s`(*\[:]+\.[A-Za-z]\w*:\d+(?:-\d+)?')
  line: line || lines || match(file || location || title, '(?i)\blines? (\d+(?:-\d+)?)')
  cwe: (match(cwe, '\d') && cwe) || cwe(title, category, text)
  confidence: match(confidence, '[\w.%]+')
  severity: match(severity, '\w+')
