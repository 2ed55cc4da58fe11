schema_version: 1
tools: [standin-scanner]
cwes:
  89: [D1]
  95: [D2]
quality: ["STYLE*"]
parse_errors: [D0]
