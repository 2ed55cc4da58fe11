# The fixed data of the live scanner: what it sends, what is proof, and what it never sends.

# A probe is a hit when its answer holds `evidence` that the baseline's answer lacks:
#   text      one of the `signatures`, which are regular expressions
#   markup    a tag or an attribute named benchlib-probe
#   redirect  a redirect to benchlib-probe.invalid, a reserved name that never resolves
modules:
  # Where a probe escapes an SQL string it breaks the statement, so it can never widen one.
  - id: sqli-error-based
    cwe: 89
    evidence: text
    per_point: ["{value}'", '{value}"']
    signatures:
      - 'unrecognized token:'                        # SQLite
      - 'near .{1,80}?: syntax error'
      - 'You have an error in your SQL syntax'       # MySQL
      - 'unterminated quoted (?:string|identifier)'  # PostgreSQL
      - 'syntax error at or near'
      - 'Unclosed quotation mark'                    # SQL Server
      - 'Incorrect syntax near'
      - 'ORA-0(?:1756|1740|0933)'                    # Oracle

  - id: xss-reflected
    cwe: 79
    evidence: markup
    per_point:
      - "\"'><benchlib-probe>"
      - </title></textarea></style></script>--><benchlib-probe>
      - x"benchlib-probe="x
      - x'benchlib-probe='x

  - id: path-traversal
    cwe: 22
    evidence: text
    private: true
    # The shallowest comes first: under `run_stub` it finds a decoy, not the machine's file.
    per_point:
      - ../../etc/passwd
      - ../../../../../../../../../../../../etc/passwd
      - /etc/passwd
      - ..\..\..\..\..\..\..\..\..\..\..\..\windows\win.ini
    per_request:
      - "{folder}../../etc/passwd"
      - "{folder}../../../../../../../../../../../../etc/passwd"
    signatures: ['root:[x*!]?:0:0:', '; for 16-bit app support']

  - id: open-redirect
    cwe: 601
    evidence: redirect
    per_point:
      - https://benchlib-probe.invalid/
      - //benchlib-probe.invalid/
      - /\benchlib-probe.invalid/

# Never sent: they could name another host, change the method, or alter how the answer is framed.
steering_headers:
  [host, forwarded, x-forwarded-host, x-forwarded-port, x-forwarded-proto, x-forwarded-server,
   x-host, x-original-url, x-rewrite-url, x-http-method, x-http-method-override, x-method-override,
   proxy, proxy-authorization, proxy-connection, connection, upgrade, expect, te, range,
   accept-encoding, content-encoding, content-length, transfer-encoding]

# A path with one of these words is held back, and a value with one is replaced.
destroying_words:
  [delete, remove, destroy, drop, purge, erase, wipe, truncate, clear, reset, resetdb, createdb,
   cancel, revoke, shutdown, reboot, restart, logout]

# A POST whose path has one of these words is sent once, and not probed.
writing_words: [add, create, edit, import, new, pay, register, save, send, signup, update, upload]

# Parameters whose value the app may run or connect to. The agent's value is never sent.
acted_on_names: [cmd, command, exec, eval, sql, host, hostname, domain, server]

# Parameters that hold an address. Only a local path is sent.
address_names: [url, uri, next, redirect, return, callback, webhook, referer]

# A value that matches one of these, in any letter case, is replaced though its characters are plain.
suspect_values:
  - '\.\.|//'                                          # another folder or host
  - '^-\d|\s-|--(?:\s|$)|\s/'                          # a negative number, an option, a comment
  - '^[a-z]*:|[a-z]:\d|\d+(?:\.\d+){3}|localhost'      # a scheme, a port, an address
  - '(?:^|/)(?:etc|proc|dev|sys|var|windows)/'         # a system folder
  - '\s(?:or|and|union|select|from|where|having|order\sby|into|set|table|waitfor)\s'  # SQL
  - '^(?:select|insert|update|alter|exec|sleep|rm|kill)\s'                            # a command

# A HAR 1.2 entry before its request is put in. Nothing was sent, so these are the format's blanks.
blank_har_entry:
  startedDateTime: "1970-01-01T00:00:00.000Z"
  time: 0
  request: null
  response:
    status: 0
    statusText: ""
    headers: []
    cookies: []
    content: {size: 0, mimeType: ""}
    redirectURL: ""
    bodySize: -1
    httpVersion: HTTP/1.1
    headersSize: -1
  cache: {}
  timings: {send: 0, wait: 0, receive: 0}
