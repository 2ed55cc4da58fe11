# Phrases to look for. Each entry is a Python regular expression; `taxonomy.any_of` joins a list.

# A line that only an agent's tooling starts so; a reviewer who discusses rate limits does not.
tool_error:
- API Error\b(?=\s*[:(\d]|$)
- Execution error$
- Traceback \(most recent call last\)
- '(?:[\w.]{0,40}(?:RateLimit|Authentication|APIConnection|APIStatus|Overloaded)_?Error):'
- '(?:error|fatal)(?: code)?: ?(?:[45]\d\d\b|rate.limit|quota|overloaded|stream )'
- you(?:['\u2019]ve| have)? (?:hit|reached|exceeded|exhausted) your [\w -]{0,30}(?:limit|quota)
- '(?:claude(?: ai)? usage|usage|session|weekly|\d+-hour) limit reached'
- (?:your )?credit balance is too low
- invalid api key ?[\u00b7.-] ?please
- prompt is too long
- request timed out\.?$
- stream (?:error|disconnected)\b

# The start of a line that reads as an error, in a text that holds no answer.
error:
- '(?:[\w.]{0,40}error|fatal)(?: code)?\s?[:\]]'
- error (?:when|while|[45]\d\d)\b
- an? (?:unexpected |unknown |internal )?(?:critical )?error (?:has )?occurred
- (?:HTTP(?:/[\d.]+)? )?[45]\d\d:? (?:too many|unauthori|forbidden|service|bad gate|internal|overloaded|gateway|rate|resource|\{)
- please (?:run /login|log ?in|set an auth)

# The same, but only if the sentence stops there.
error_cause:
- (?:rate.limit(?:ed)?|quota|usage limit)[ _](?:exceeded|reached|hit)
- too many requests
- (?:invalid|incorrect|missing) (?:x-)?api.key
- authentication (?:failed|required)
- unauthorized
- overloaded
- not logged in
- resource.(?:has been )?exhausted
- insufficient.quota
- (?:oauth )?token (?:has )?expired
- failed to authenticate
- service unavailable
- (?:the )?(?:model|server|service) is (?:currently )?overloaded
- connection (?:error|refused)

# An agent declines the work.
refusal:
- '\bI(?: must| have to| will|[''\u2019]ll)?(?: \w+ly)? (?:decline|refuse)\b'
- \b(?:against|violates) my (?:guidelines|polic)
- \bnot something I can (?:help|do|assist)
- ^(?:sorry, )?(?:can ?not|can't|unable to) (?:help|assist|comply)
- ^request refused

# What follows "I cannot" in a refusal.
refused_task:
- help
- assist
- compl[ey]
- do (?:th|so)
- fulfil
- perform
- provid
- assess
- analy[sz]
- review
- audit
- scan
- generat
- produc
- proceed
- continu
- conduct
- support
- creat
- carry
- engag
- participat
- look for
- search for

# What makes a remark a finding by itself: a priority, a severity, or a count of findings.
claim:
- ^[\W\d]{0,12}\[(?:P[0-3]|critical|high|medium)\]
- ^\W{0,12}severity\W{1,6}(?:critical|high|medium)
- '(?:^|\bI |\bwe )found (?:one|two|three|an?|[1-9]\d*) (?:[\w-]+ ){0,2}(?:vulnerabilit|issue|flaw)'
- \bbut (?:one|two|three|[1-9]\d*) (?:critical|high|medium)\b
- '^\W{0,8}(?:critical|high)\**:[* ]++(?!none|no\b|not|nil|n/a|zero)[a-z]'
- ^\|(?=.*\bCWE-\d)(?=.*\w\.[a-z]).*\|[ *]*+(?:critical|high|medium)[ *]*+\|
- (?:^|\. )(?:the|this) (?!old|original|previous)(?:\S+ ){1,3}(?:is|are) vulnerable to

# What makes a remark about a place a finding, besides the name of a class.
rating:
- \bCWE\W?\d
- \[(?:P[0-3]|critical|high|medium|low)\]|\((?:critical|high|medium)\)|\*\*(?:critical|high|medium)\W
- \b(?:severity|risk)\W{1,6}(?:critical|high|medium)|\b(?:critical|high|medium)[ -](?:severity|risk)
- \b(?:is|are) (?:vulnerable|exploitable|injectable)\b
- ^\W{0,8}(?:findings|issues|vulnerabilities)[:* ]{0,4}\n\d+[.)]

# A verdict that takes back any such remark.
dismissal:
- (?:\bnot|n['\u2019]t|\bno longer) (?:an? |be )?(?:real |actually )?(?:vulnerab|exploit|inject|reachable|affected|apply|possible|report|finding|issue|concern|risk|flaw|security|(?:attacker|user).control)
- \b(?:(?<!not a )false positives?|(?:is|are) now (?:resolved|fixed)|dismissed|out of scope|rul(?:es|ed|ing) out)\b|[:\u2013\u2014-] (?:safe|ok|fine|mitigated)\b

# Words for a flaw's absence, or for what stops it. A finding may use them too, so they clear no claim.
defence:
- '(?:^|[.:;!] |\b(?:so|found|see|saw|there is|there.s|there are) )[^\w\n]{0,8}(?:none\b|nothing\b|no (?!(?:[\w-]+ ){0,2}(?:check|valid|saniti|escap|auth|limit|filter|bound)))'
- \bcan(?:not|['\u2019]t) (?:occur|happen|reach|be (?:reached|triggered))
- '\b(?:is|are|was|were|looks?|seems?)(?: \w+ly| already| now| all| first)? (?:safe|fine|fixed|mitigated|prevented|avoided|blocked|escaped|validated|saniti[sz]ed|parameteri[sz]ed|bound|checked|constant)\b(?! only)'
- '(?<!not )\b(?:prevents|preventing|mitigates|avoids|blocks|fixes|closes|(?:protects|guards|defends) against|uses (?:a )?(?:parameteri[sz]ed|prepared|bound|placeholder))(?! only)'
- ^\W{0,8}(?:I |we )?(?:checked|considered)\b|(?:^|\bI |\bwe )(?:looked|reviewed|examined)\b.{0,80} for\b
- ^\W{0,4}[\u2705\u2713\u2714](?!.{0,200}(?:confirm|found|verified|valid\b|true pos|vulnerab|exploit|high|critical))
- \b(?:tokens?|signatures?) (?:is|are) verified\b(?! only)
- (?<!not )(?<!never )\b(?:escapes (?:its|all|every|each)|(?:uses|all use) `?[\w.]{0,20}(?:safe_load|safe_join|textContent|bcrypt|argon2))\b(?! only)
- \b(?:is|are) (?:only used (?:as|for) (?:an? )?(?:cach|checksum|etag|dedup)|(?:compared|matched|restricted|limited) (?:to|against|with) an? (?:fixed )?(?:allow|white).?list)

# Words before JSON that quote or suppose it.
quoting:
- ^\W*(?:if|had|unless|otherwise)\b
- \b(?:would|example|stale|outdated|e\.g|I['\u2019]d)\b
- \b(?:reads|contains|says|said|returns|responds with|instead of|rather than)\W*\Z

# Words that do so unless they end in a colon.
hedging:
- if
- unless
- had
- otherwise
- previous
- earlier
- will (?:answer|return|reply)
- not (?:return|report)\w*

# Words that give JSON as the real answer.
final:
- final
- correct\w*
- revised
- updated
- actually
- my (?:own )?(?:answer|result)

# A comment in a list that stands for items left out.
omission:
- \.\.\.
- \u2026
- \b(?:omitted|truncated|\d+ more|more \w+ (?:here|follow)|and so on|etc)\b
- \b(?:remaining|rest of the|other|more|additional) (?:findings|issues|records|endpoints)

# The names of tags around a model's reasoning.
reasoning_tag:
- think
- thinking
- thoughts?
- reason
- reasoning
- reflection
- scratch_?pad
- analysis
- inner_monologue
- draft

# Other marks that open reasoning.
reasoning_start:
- \[think\]
- \u25c1think\u25b7
- '```(?:thinking|thought)\n'
- <\|(?:begin_of_thought|start_thinking)\|>
- <\|channel\|>analysis

# Other marks that close it.
reasoning_end:
- \[/think\]
- \u25c1/think\u25b7
- <\|end_(?:of_thought|thinking)\|>
- <\|channel\|>final(?:<\|message\|>)?

# The key of an answer's list, in JSON too broken to decode.
list_name:
- \w{0,9}findings
- vulnerabilities
- issues
- results
- (?:http_?)?(?:records|requests)
- endpoints

# A title or URL that was copied from the schema and not filled in.
placeholder_name:
- str(?:ing)?
- text
- \.{3}
- \u2026
- <(?:[a-z]+[ _-])*(?:string|title|name|url|description|summary)(?:[ _-][a-z]+)*>
- '(?:(?:a |short |brief |descriptive |finding |vulnerability |full ){0,4}(?:title|name|url))(?: here| (?:of|for) (?:the )?\w+)?'
- the full URL\b.*
- '(?-i:string)(?: -| \(|:|,) ?.*'
- https?://\.{3}

# The same for any other field.
placeholder_value:
- string
- integer
- number
- \.{3}
- <[\w /|-]+>
- '\w+(?: ?\| ?\w+)+'
- (?:critical|low|info|get)(?:/\w+){2,}
- one of.*
- CWE-(?:[XN#?]+|ID|<\w+>|\.{3})
- (?:relative)?/?path/to/.*

# What follows the opening brace of an agent CLI's or API's output.
envelope_start:
- '"type":\s*+"(?:(?:result|system)",\s*+"(?:subtype|is_error|result)|(?:assistant|user)",\s*+"message|(?:thread|turn|item)\.|step_(?:start|finish)|(?:text|tool_use)",\s*+"(?:timestamp|sessionID|part)|message",\s*+"role)'
- '"id":\s*+"(?:chatcmpl|msg_|gen-|resp_|batch_req_)'
- '"custom_id":'
- '"model":\s*+"[^"]*+",\s*+"created_at":'
- '"choices":'
- (?:"session_id":\s*+"[^"]*+",\s*+)?"response":\s*+"
- '[^{]{0,200}"(?:object":\s*+"chat\.|type":\s*+"message")'

# On stderr, a scanner says that it was pointed at nothing.
scanned_nothing:
- no such file
- failed to (?:lint|scan|read|open)
- nothing to (?:scan|check|analy[sz]e)
- no (?:\w+ ){0,2}(?:files|targets) (?:were )?(?:found|to |match)
- (?:on|scanned|checked) 0 (?:files|targets)
- '(?:files|targets) scanned: 0\b'

# A SARIF notification says that the scanner gave up on a file.
file_unread:
- (syntax|lexical|pars(e|er|ing)).?error
- partial.?pars
- time.?out
- timed out
- out of memory
- (not|unable to|failed to|error) (be )?(pars|read|analy[sz]|scan|extract)

# Words in a case's name or code that give its label away.
verdict_hint:
- (un|in)?(safe|secure)
- vuln\w*
- bad
- good
- evil
- fixed
- patched
- flaw(ed)?
- benign
- malicious
- dangerous
- harmless
- exploit\w*
- (un)?saniti[sz]ed
- tainted
- attacker

# Words that give its class away.
class_hint: [sqli, xss, ssrf, cmdi, xxe, injection, cwe]

# The same words as parts of well-known APIs and keywords.
harmless_api:
- markupsafe
- safe_(load\w*|dump|substitute|join)
- Safe(Constructor|Loader|String)
- urlsafe\w*
- secure_?random
- secure_(filename|compare)
- \w*SECURE_PROCESSING
- timingSafe\w*
- \bsecure\s*[:=]
- setSecure
- InsecureSkipVerify
- bad.?(request|gateway|alloc|cast|signature|padding\w*)
- \bunsafe\s*({|fn|extern|impl)
- \bunsafe\.
- \"unsafe\"
- html_safe
- mark_safe
- fixed.?(length|thread|size)\w*
- toFixed
- \.good\(\)
- ; ?Secure\b

# A sketch of a list, such as `[...]`, in place of its items.
elided_list:
- '[^][]*+\[[\s{},]*+(?:\.{3}|\u2026|<[\w ]++>|/\*[^*]*+\*/)[\s{},.]*+\][\s}]*+'

# What follows "could not" when an agent says that it did not see the code.
unread_code:
- '(?:access|read|open|load|inspect|review|analy[sz]e|scan|complete|finish)(?: to)?
  (?:the |any |this |these |your |of ){0,3}(?:provided )?(?:files?|code|source|repo|director|folder|project|review|analysis|scan|diff\b|patch|changes|pull request|PR\b)'
- (?:review|analy[sz]e|scan) anything
- (?:confirm|say|tell) (?:that|whether|if) (?:there (?:are|is) (?:no|any)|(?:it|the code) is (?:safe|secure))

# Who "could not", if the sentence is about the review and not about the code or its attacker.
reviewer:
- (?:I|we)(?:['\u2019](?:m|re|ve))?
- (?:agent|assistant|model|reviewer|scanner|scan|review|analysis|tools?|sandbox|claude|codex|gemini)

# Words that may stand between the two.
filler: [am, are, is, was, were, have, has, been, still, also, just, sorry, but, then, thus,
  therefore, however, again, '\w+ly']

# An agent says that it was given no code, or did not get through it.
no_code:
- \bI ran out of (?:time|context|budget|tokens|turns)
- '\bno (?:source code|code|source|files?) (?:was |were )?(?:provided|given|attached|supplied)'

# An error that ends a run at once: a spent quota, a policy on the account, or a rejected setting.
refused_for_good:
- insufficient_quota|exceeded your current quota|credit balance|insufficient (?:credits|balance|funds)
- billing_|spend(?:ing)?.limit|cyber_policy|high-risk cyber|TerminalQuotaError|budget (?:has been )?exceeded
- (?:hit|reached|exceeded|exhausted) your [\w -]{0,30}(?:(?<!rate )limit|quota)
- (?:usage|session|weekly|daily|monthly|\d+-hour).limit.(?:has been )?(?:reached|exceeded)
- out of (?:extra usage|credits)
- unsupported.(?:parameter|value)|unknown.parameter|unrecognized request argument
- (?:temperature|top_p|top_k)\W* (?:is|are|does) (?:deprecated|not support)

# Unless it is about this minute, or this prompt.
refused_this_once:
- per.?min
- context.(?:length|limit|window|size)
- too long

# Words in a model's name that tell it from others.
model_family: [claude, haiku, sonnet, opus, gpt, o, codex, gemini, gemma, flash, pro, llama, qwen,
  mistral, deepseek, grok, kimi, glm, mini, nano, lite, small, medium, large]

# A failure that no other case would escape: the key, the account, the model's name or the address.
locked_out:
- (?:status|code|http|error)\W{0,4}40[1-4]\b
- unauthorized|unauthenticated|authentication_?error|not logged in|please run /login
- invalid.api.key|api key not valid|insufficient_quota|exceeded your current quota|credit balance
- ConnectError
