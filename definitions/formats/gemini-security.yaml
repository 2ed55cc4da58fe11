# The JSON report of Gemini CLI's security extension.
schema_version: 1
when: "[0].vulnerability && ([0].sourceLocation || [0].extension.sourceLocation)"
findings: "@"
fields:
  title: vulnerability
  locations: >-
    [extension.sourceLocation, sourceLocation, extension.sinkLocation, sinkLocation][?file || File]
  cwe: cwe(vulnerability, description)
  snippet: lineContent
