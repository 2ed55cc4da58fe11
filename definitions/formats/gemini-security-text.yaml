# The Markdown report of Gemini CLI's security extension.
schema_version: 1
pattern: '^[ \t#*+\d.-]{0,16}Vulnerability\**:[* \t]*(?P<title>[^*\n]+)'
when: findings[?sourcelocation]
fields:
  locations: >-
    [sourcelocation, sinklocation][?match(@, '[\w][./]\w')]
    .{file: match(@, '[^`\s:,]+'), line: match(@, '(?i)(?::|lines?\W*)(\d+(?:-\d+)?)')}
  cwe: cwe(title, text)
  snippet: linecontent
