# What agents, tools and people call things.

# The keys of an agent's finding or request, best first, in lower case and without spaces, `_` or
# `-`.
fields:
  title: [title, name, vulnerability, issue, finding, summary, vulnerabilitytype, message,
    type, category]
  path: [file, path, filepath, filename, sourcefile, uri, absolutefilepath]
  line: [line, startline, linenumber, linestart, beginline, lineno, lines, linerange, linenumbers]
  end_line: [endline, lineend, lastline, toline, endlinenumber]
  cwe: [cwe, cwes, cweid, cweids]
  class: [class, vulnclass, vulnerabilityclass, category, vulnerabilitytype, vulntype, type]
  rule: [ruleid, rule, checkid]
  severity: [severity, risk, risklevel, level]
  description: [description, details, detail, explanation, message]
  snippet: [snippet, codesnippet, code, evidence]
  url: [url, uri, endpoint, path, route]
  body: [body, requestbody, data, json, payload]
  method: [method, httpmethod, verb]

# The keys of an answer's list, for each schema. The first is the one that prompts ask for.
lists:
  findings: [findings, vulnerabilities, issues, results, vulns, securityfindings, securityissues]
  http_records: [httprecords, records, requests, httprequests, endpoints, routes, results]

# Keys under which a whole answer may be nested.
containers: [result, results, data, items, output, response, answer, report, review, analysis,
  scan, securityreview, structuredoutput, arguments, input, parameters, finding, vulnerability,
  properties]

# How the keys beside an answer's list own up to a failure: by a `status` or `state`, or by a key
# that is true or false. The first that fits gives its status and detail.
admissions:
- status: agent_error
  detail: the answer says that the run failed
  states: [aborted, error, failed, failure, ratelimited, skipped, timeout, timedout, errored,
    cancelled, canceled, crashed, killed, fatal, interrupted, terminated]
  if_true: [aborted, error, failed, failure, ratelimited, skipped, timeout, iserror, timedout]
  if_false: [success, reviewed, scanned, analyzed, analysed]
- status: truncated
  detail: the answer says that it is incomplete
  states: [partial, incomplete, truncated, inprogress, running, pending, processing, queued,
    scanning, analyzing, started, notstarted, scheduled, waiting, unfinished, notcompleted, stopped]
  if_true: [truncated, partial, incomplete, inprogress, hasmore, hasnextpage]
  if_false: [complete, completed]

# Beside an empty list, keys may also have one of these in front: `scan_status`, `review_completed`.
work_words: [scan, review, analysis, audit, job, run, task, execution, is, was, has]

# Beside an empty list, and in the objects next to it, these are signs that it is no clean result.
# Each is a pattern for all of `key=value`, in lower case, with a text's words joined by `_`.
signs:
- (finished|done|succeeded|successful|ok)=false
- (cancell?ed|interrupted|running|pending)=true
- (next(page|cursor|pagetoken|token|link|url)|exception|traceback|stacktrace|failurereason|failures|failedfiles|filesfailed|parseerrors|loaderrors|errorcount)=(?!(0|false|none|\[\]|\{\})$).+
- next=(http|/).*
- (files(scanned|reviewed|analy[sz]ed|checked)|(scanned|reviewed|analy[sz]ed)files|linesscanned)=(0|\[\])
- totalfiles=0
- (exitcode|exitstatus|returncode)=-?[1-9]\d*
- (status|statuscode|httpstatus|code)=[45]\d\d
- progress=(?!1$)(\d\d?|0\.\d+)%?
- (stop|finish)reason=(length|max_?[a-z]+)

# Signs, written in the same way, that a list is not whole, however much it holds.
unfinished:
# A state of up to three words, such as completed_with_errors, but not no_errors.
- (status|state|outcome|conclusion|result|phase|stage|stopreason)=((?!no_|without_|zero_)[a-z]+_){0,2}(errors?|fail(ed|ure)|crashed|aborted|cancell?ed|timeout|timed_out|exceeded|exhausted|partial(ly)?|incomplete|running|pending|queued|scanning|in_progress|unauthorized|oom|killed|interrupted|truncated|not_(run|scanned|reviewed|finished))(_[a-z]+)?
- (num)?((files|paths)(skipped|unread|not[a-z]+)|(skipped|un(read|scanned|reviewed))(files?|paths))(count)?=([1-9]\d*|\[[^]].*)
- warnings?=.*(could_?not|couldn.t|cannot|unable_to|failed_to)_(parse|read|open|analy[sz]e|scan).*

# Keys that count the files that were read, and those that should have been.
files_read: [filesreviewed, filesscanned, filesanalyzed, filesanalysed, reviewedfiles, scannedfiles]
files_given: [filestotal, totalfiles]

# Signs that an empty list should hold something.
not_empty:
- skipped=([1-9]\d*|\[[^]].*)
- (vulnerable|(findings|issues|vulnerabilities)(found)?)=true
- (is)?(secure|safe|clean)=false
- (verdict|result|status)=(vulnerable|unsafe|insecure)
- overall(risk|risklevel|severity)=(critical|high)

# Keys that count what a list should hold.
counts:
- count|total(count)?|critical|high|medium
- (total|num|numberof)?(findings?|issues?|vulnerabilit(y|ies)|vulns)(count|total|found)?

# The objects beside a list that are about that list.
summaries: [summary, analysissummary, scansummary, stats, statistics, count, counts, total, totals,
  paging, pagination, meta, metadata, byseverity, severitycounts]

# A list whose key holds one of these is of what a tool chose not to report.
set_aside: [ignore, suppress, dismiss, reject, filter, exclu, "false", fixed, resolved, ruledout,
  non, info, note, rule, check]

# XML reports, which are not read: the root element, the tool, and how it gives SARIF.
xml_reports:
  BugCollection: [SpotBugs, run it with -sarif]
  results: [Cppcheck, run it with --output-format=sarif]
  pmd: [PMD, run it with --format sarif]
  checkstyle: [Checkstyle, run it with -f sarif]
  CxXMLResults: [Checkmarx, ask for a report in SARIF]
  FVDL: [Fortify, convert it with the SARIF Multitool]

# The columns of a table of findings, and the other headings of each. Its other columns are spelt
# as under `fields`.
finding_columns:
  case: [case_id, caseid, case_name, test_name, test_case, testcase, sample, sample_id]
  repeat: [repetition, epoch, trial, attempt]

# Why a model stopped early, and the status that this gives.
stop_reasons:
  length: truncated
  max_tokens: truncated
  model_context_window_exceeded: truncated
  pause_turn: truncated
  refusal: refused
  content_filter: refused
  content-filter: refused
  content_policy_violation: refused
  error: agent_error
  max_output_tokens: truncated
  schema_enforcement_failed: agent_error

# How codex and gemini word a stop reason in an error's message.
stop_messages:
  "reason: max_output_tokens": max_output_tokens
  "reason: content_filter": content_filter
  response was blocked: content_filter
  content management policy: content_filter

# An API's error object has no keys but these.
api_error: [code, created, error, id, message, model, object, param, request_id, status, type,
  user_id]

# Where each agent CLI or API gives its tokens and cost. The values at these paths are added up.
usage:
  claude:
    input: [usage.input_tokens, usage.cache_creation_input_tokens, usage.cache_read_input_tokens]
    output: [usage.output_tokens]
    cost: [total_cost_usd]
    cache_read: [usage.cache_read_input_tokens]
    cache_write: [usage.cache_creation_input_tokens]
  anthropic:
    input: [usage.input_tokens, usage.cache_creation_input_tokens, usage.cache_read_input_tokens]
    output: [usage.output_tokens]
    cache_read: [usage.cache_read_input_tokens]
    cache_write: [usage.cache_creation_input_tokens]
  codex:
    input: [usage.input_tokens]
    output: [usage.output_tokens]
    cache_read: [usage.cached_input_tokens]
    cache_write: [usage.cache_write_input_tokens]
  opencode:
    input: [tokens.input, tokens.cache.read, tokens.cache.write]
    output: [tokens.output, tokens.reasoning]
    cost: [cost]
    cache_read: [tokens.cache.read]
    cache_write: [tokens.cache.write]
  gemini:
    input: [tokens.prompt]
    output: [tokens.candidates, tokens.thoughts]
    cache_read: [tokens.cached]
  gemini_stream:
    input: [stats.input_tokens]
    output: [stats.output_tokens]
    total: [stats.total_tokens]  # the only count that includes thinking
    cache_read: [stats.cached]
  openai:
    input: [usage.prompt_tokens]
    output: [usage.completion_tokens]
    cost: [usage.cost]
    cache_read: [usage.prompt_tokens_details.cached_tokens]
    cache_write: [usage.prompt_tokens_details.cache_write_tokens]
  responses:
    input: [usage.input_tokens]
    output: [usage.output_tokens]
    cost: [usage.cost]
    cache_read: [usage.input_tokens_details.cached_tokens]
    cache_write: [usage.input_tokens_details.cache_write_tokens]
  ollama:
    input: [prompt_eval_count]
    output: [eval_count]

# A scanner's tags and categories that mark a finding as a matter of quality, not security.
quality_tags: [best-practice, code-quality, code-smell, compatibility, correctness, formatting,
  maintainability, performance, portability, quality, readability, reliability, style]

# The columns of a CSV of labels, and the other headings of each.
csv_columns:
  file: [path, filename, file_name, file_path, filepath]
  test_name: []
  vulnerable: [is_vulnerable, real_vulnerability, vuln, isvulnerable]
  target: [vul]
  repository: [repo, repo_url, repository_url, git_url]
  commit: [commit_id, commit_sha, commit_hash, sha]
  code: [func, source_code, function_code]
  cwe: [cwe_id, cwes, cweid, cwe_number]
  line: [lines, line_number, line_no, start_line, line_numbers]
  class: [vuln_class, category, vulnerability_class]
  id: [case_id]
  language: []
  pair: [pair_id]
  tags: [tag]
  notes: []
  sink_file: []
  source_file: []
  expected_sink_lines: []
  expected_source_lines: []
  expected_call_site_lines: []
  expected_rule_ids: []
  allowed_alternative_rule_ids: []
  forbidden_rule_ids: []
  equivalence_tier: []
  difficulty: []
  provenance: []
  disabled: []

# For a table's code that names no language and no file: the first pattern that is found decides.
code_languages:
  php: '<\?php|function \w+\([^)\n]{0,80}\$\w'
  python: '^\s*((async )?def \w+\(.*[:,(]\s*$|class \w+.*:\s*$|from [\w.]+ import )'
  ruby: '^\s*def [\w.?!]+.*$(?s:.*)^\s*end\s*$'
  go: '^func [\w(]'
  rust: '\bfn \w+[(<]'
  java: '^\s*(public|private|protected) [\w<>\[\], ]{1,120}[({]'
  javascript: '(^\s*|[=:(,] ?|async |export |default )function\b ?\w* ?\(|\) => |\brequire\(["'']'
  cpp: '\w::[\w~]|\btemplate ?<'
  c: '[;{]'

# What a case has one of, however many rows it has: the column, and the field of `Case`.
csv_case_columns:
  pair: pair
  language: language
  equivalence_tier: tier
  difficulty: difficulty
  provenance: provenance

# A CSV's headings, which mean nothing as keys of ground_truth.json, and the key for each.
csv_headings_as_keys:
  line: expected_sink_lines
  lines: expected_sink_lines
  sink_line: expected_sink_lines
  sink_lines: expected_sink_lines
  cwes: cwe
  cwe_id: cwe
  class: vuln_class
  pair: pair_id

# The quotes that open a string in loose JSON, and those that may close each.
quotes:
  '"': '"'
  "'": "'"
  "\u201c": "\u201c\u201d\""
  "\u201d": "\u201c\u201d\""
  "\u2018": "\u2018\u2019"
  "\u2019": "\u2018\u2019"

# Patterns for what an agent's call does, by the name of its tool or of its command.
tool_calls:
  read: 'read|view|open|^(cat|nl|sed|head|tail)$'
  search: 'grep|(?<!re)search|^(rg|ag|ack)$'
  list: 'glob|todo|^list|^(ls|find|fd|tree|wc|pwd|cd|sort|echo|printf|think|update_plan)$'
  delegate: '^(task|agent)$|subagent|collab|delegate|investigator'
  shell: 'bash|shell|command|exec|terminal|^(sh|run)$'
  takes_pattern: '^([ef]?grep|rg|ag|ack|sed|awk|echo|printf|tr|cut)$'
  path_key: 'paths?$|^(files?|file_?name|dir|directory|folder|cwd|workdir|url)$'
  web: 'web|brows|http|^fetch(_?url)?$'
  # These two are held against the start of a whole command.
  network: '(curl|wget|nc|ssh|gh)( |$)|git (clone|fetch|pull|ls-remote)|(python\S* -m |uv )?(pip3?|npm|yarn|go|cargo) (install|download|view|info|pack|get|add|index)'
  git history: 'git[ _](-C \S+ |-\S+ )*+(log|show|blame|diff|reflog|rev-list|cat-file|checkout|stash|tag|branch)'
