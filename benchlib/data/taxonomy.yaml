# Each name, then its other spellings (lower case, words joined by underscores).
severities:
  critical: [blocker, severe, very_high, p0]
  high: [error, major, important, p1]
  medium: [warning, warn, moderate, med, p2]
  low: [note, minor, p3]
  info: [informational, information, none, style]
confidences:
  high: [certain, confirmed, very_high, definite]
  medium: [firm, moderate, likely, probable]
  low: [tentative, possible, very_low]
languages:
  c: [.c, .h]
  cpp: [c++, cxx, .cpp, .cc, .cxx, .hpp, .hh]
  csharp: ["c#", .cs]
  go: [golang, .go]
  java: [.java]
  javascript: [js, node, .js, .mjs, .cjs, .jsx]
  kotlin: [.kt]
  php: [.php]
  python: [py, .py]
  ruby: [rb, .rb]
  rust: [rs, .rs]
  typescript: [ts, .ts, .tsx]
classes:
  sqli: [sql_injection]
  cmdi: [command_injection, os_command_injection]
  code_injection: [codeinj, code_exec]
  xss: [cross_site_scripting]
  ssrf: [server_side_request_forgery]
  path_traversal: [pathtraver, directory_traversal]
  deserialization: [deser, insecure_deserialization]
  open_redirect: [redirect]
  weak_crypto: [crypto, weak_cryptography]
  secrets: [hardcoded_credentials]
  missing_authz: [missing_authorization]
  format_string: [fmt_string]
class_cwes:
  sqli: [89, 564]
  cmdi: [77, 78, 88]
  code_injection: [94, 95, 1336]
  xss: [79, 80]
  ssrf: [918]
  path_traversal: [22, 23, 36]
  deserialization: [502]
  open_redirect: [601]
  xxe: [611]
  weak_crypto: [326, 327, 328, 330, 338, 916]
  secrets: [259, 321, 798]
  missing_authz: [639, 862, 863]
  format_string: [134]
  input_validation: [20]
  missing_authn: [306]
  info_exposure: [200, 209]
  memory_safety: [119, 120, 121, 122, 125, 415, 416, 787]

# The CWE that stands in for a class, where a finding names its class and gives no CWE. The
# spellings under `classes` count too.
usual_cwes:
  20: [input_validation, improper_input_validation]
  22: [path_traversal, path_traversal_injection, path_injection]
  78: [cmdi, shell_injection, cmd_injection]
  79: [xss, reflected_xss, stored_xss, dom_xss, dom_based_xss]
  89: [sqli]
  90: [ldap_injection]
  94: [code_injection, code_execution, remote_code_execution, rce]
  95: [eval_injection]
  117: [log_injection]
  119: [memory_safety, memory_corruption]
  120: [buffer_overflow]
  134: [format_string]
  190: [integer_overflow]
  200: [info_exposure, information_exposure, information_disclosure, data_exposure,
    sensitive_data_exposure]
  287: [authentication_bypass, auth_bypass, broken_authentication]
  295: [certificate_validation_bypass, improper_certificate_validation]
  306: [missing_authn, missing_authentication]
  327: [weak_crypto, insecure_cryptography]
  328: [weak_hash]
  330: [insecure_randomness, weak_randomness, weak_random]
  352: [csrf, cross_site_request_forgery]
  362: [race_condition]
  415: [double_free]
  416: [use_after_free]
  434: [unrestricted_file_upload]
  502: [deserialization, unsafe_deserialization, pickle_injection]
  601: [open_redirect]
  611: [xxe, xxe_injection, xml_external_entity]
  639: [idor, insecure_direct_object_reference]
  643: [xpath_injection]
  798: [secrets, hardcoded_secret, hardcoded_secrets, hardcoded_password]
  862: [missing_authz, authorization_bypass]
  915: [mass_assignment]
  918: [ssrf]
  943: [nosql_injection]
  1321: [prototype_pollution]
  1333: [redos]
  1336: [ssti, template_injection, server_side_template_injection]

# In a sentence, these name no class.
everyday_words: [crypto, redirect, secrets, input_validation, memory_safety]

# Numbers that people use for one and the same flaw, though neither descends from the other.
equivalent_cwes:
  - [327, 328]
  - [328, 916]
  - [639, 862, 863]
  - [120, 121, 122, 787]
  - [22, 73]

# What stands for a category that old advisories use, and whose members MITRE no longer lists.
emptied_categories:
  21: [22]
  264: [284]

# The OpenSSF CVE Benchmark lists a flaw's possible `effects` beside what it `is`, and predates some
# CWEs. `when` is a pattern for an entry's explanation followed by its CWEs, in rising order.
openssf_kinds:
- when: prototype.pollut|CWE-78\b.*CWE-915
  class: prototype_pollution
  is: [1321, 915, 471]
  effects: [78, 79, 94, 400]
- when: (regular expression|regex|redos).*CWE-(399|400|730)\b
  class: redos
  is: [1333]
- {when: property injection, is: [915]}
- {when: redirect.*CWE-601, is: [601]}
- {when: code execution.*CWE-94\b, is: [94], effects: [74]}
- {when: clear-text logging, is: [532]}
- {when: URL scheme check, is: [184]}
