# Markdown with a numbered heading for each finding, as Claude's /security-review writes it.
schema_version: 1
# A heading with only a number is a finding if a severity follows.
pattern: '(?i)^(?:(?:#{1,6} |\*\*)[* ]{0,4}(?:Vuln(?:erability)?|Finding|Issue) #?\d+[*:. \u2013\u2014-]+|#{1,6} \d+[.)] (?=.*\n(?:(?!#).*\n){0,8}?\W{0,8}severity\W{1,8}(?:critical|high|medium|low)))(?P<title>.*)'
clean: '(?i)\b(?:no|(?:not|n.t) (?:find|identify) any) (?:[\w,/-]+ ){0,6}(?:vulnerabilit(?:y|ies)|findings|security issues)\b'
total: match(text, '(?im)^\W{0,4}(?:I )?found (\d+) (?:[\w-]+ ){0,2}vulnerabilit\w+[.:*]*$')
# Any model may say that it found nothing, so that counts only under a heading or from a named tool.
when: >-
  findings[?file || location || match(text, '\w\.[A-Za-z]\w*(?::|`\W{1,3}[Ll]ines? )\d')]
  || (!findings && clean && match(text, '(?im)^(?:#+ |\*\*).{0,40}security review'))
when_named: "!findings && clean"
skip: >-
  match(title, '(?i)(?<!not a )false positive|ruled out')
  || match(chapter, '(?i)^\W*(?:false positives|(?:filtered|ruled) out|(?:dismissed|excluded)(?: findings)?$)')
fields:
  file: >-
    match(title, '`([^`]+:\d[\d,\u2013 -]*)`')
    || match(join(' ', [title || '', file || location || '']),
    '(?<![^\s`(*\[])[^\s`(*\[:]+\.[A-Za-z]\w*:\d+(?:-\d+)?')
    || match(file || location, '[^\s`,]+') || match(title, '(?i)`([^`\s]+\.\w+)`\W*(?:$|lines? \d)')
    || match(text, '(?<![^\s`(*\[])[^\s`(*\[:]+\.[A-Za-z]\w*:\d+(?:-\d+)?')
  line: line || lines || match(file || location || title, '(?i)\blines? (\d+(?:-\d+)?)')
  cwe: (match(cwe, '\d') && cwe) || cwe(title, category, text)
  confidence: match(confidence, '[\w.%]+')
  severity: match(severity, '\w+')
