# GitLab's gl-sast-report.json.
schema_version: 1
scanner: true
when: >-
  (scan.scanner && scan.type)
  || (version && vulnerabilities[0].identifiers && vulnerabilities[0].location)
findings: vulnerabilities
fields:
  title: name || message || identifiers[0].name
  rule: identifiers[0].value
  file: location.file
  line: location.start_line
  end_line: location.end_line
  cwe: identifiers[?match(type, '(?i)^cwe$')].[value, name][]
  # Semgrep sets this flag for every rule of low confidence, and GitLab still lists the finding.
  confidence: >-
    (flags[?type == 'flagged-as-likely-false-positive'] && 'low')
    || confidence || details.confidence.value
failed:
  - scan.status && scan.status != 'success' && join(' ', ['scan.status is', scan.status])
  - scan.messages[?level == 'fatal'].value | [0]
unfinished: scan.partial_scan && 'only a part of the files was scanned'
tool: scan.scanner.id
version: scan.scanner.version
