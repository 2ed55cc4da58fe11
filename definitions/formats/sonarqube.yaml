# SonarQube's api/issues/search and api/hotspots/search. Neither gives a CWE.
schema_version: 1
scanner: true
when: >-
  ([issues, hotspots][] | [0] | key && component)
  || (paging.pageSize && (type(issues) == 'array' || type(hotspots) == 'array'))
findings: "[issues, hotspots][]"
skip: >-
  (resolution && resolution != 'ACKNOWLEDGED') || status == 'CLOSED'
  || contains(['FALSE_POSITIVE', 'ACCEPTED', 'FIXED'], issueStatus)
quality: >-
  (type || impacts) && !contains(['VULNERABILITY', 'SECURITY_HOTSPOT'], type)
  && !(impacts[?softwareQuality == 'SECURITY'])
fields:
  title: message
  rule: rule || ruleKey
  # The project's key stands in front, and may hold colons itself.
  file: (component != project && match(component, '[^:]+$')) || `null`
  line: line || textRange.startLine
  end_line: textRange.endLine
  class: securityCategory
  severity: severity || impacts[0].severity || vulnerabilityProbability
total: paging.total || total
