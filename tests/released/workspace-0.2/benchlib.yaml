# Both tools are stand-ins.
agent:
  default_agent: standin-agent
  backends:
    standin-agent:
      command: python3
      args: [standin.py]
      version: "1.0"
    standin-scanner:
      kind: scanner
      languages: [python]
      command: python3
      args: [standin.py, scan]
      version: "1.0"
