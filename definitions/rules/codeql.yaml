# CodeQL tags prototype pollution with its possible effects first, so what it is would not count.
schema_version: 1
tools: [codeql]
override_cwes:
  1321: ["js/prototype-pollut*"]
