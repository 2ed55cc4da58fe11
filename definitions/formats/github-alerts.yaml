# GitHub's code-scanning alerts: gh api --paginate repos/OWNER/REPO/code-scanning/alerts
schema_version: 1
scanner: true
when: "[0].rule && [0].most_recent_instance"
findings: "@"
skip: contains(['dismissed', 'fixed', 'closed'], state || most_recent_instance.state)
fields:
  title: rule.description || most_recent_instance.message.text
  rule: rule.id
  file: most_recent_instance.location.path
  line: most_recent_instance.location.start_line
  end_line: most_recent_instance.location.end_line
  severity: rule.security_severity_level || rule.severity
  description: most_recent_instance.message.text
  tags: rule.tags
tool: "[0].tool.name"
version: "[0].tool.version"
