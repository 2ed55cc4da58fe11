# What `suite mine` looks for. A larger weight is a surer sign of a security fix.

# Words in a message, a changelog, a test or the code. Case and punctuation do not matter, and a
# final * stands for any ending after four or more letters.
words:
  - {weight: 6, any: [cve, ghsa, cwe, pysec, rustsec, vulnerab*, vuln, vulns, exploit*, hackerone,
      huntr, merge commit from fork, security fix*, security issue*, security bug*, security hole*]}
  - {weight: 5, any: [security, attack*, malicious*, insecure*, advisory, snyk, disclos*, crafted,
      untrusted, harmful, hijack*, spoof*, smuggl*, poison*, injection*, tamper*]}
  - {weight: 3, any: [unsafe*, secure, securely, safer, safe, safely, safety, harden*, dangerous,
      evil, bypass*, arbitrary, sanit*, forbid*, disallow*, user input, abuse*, pwn, pwned, hacked]}
  - {weight: 2, any: [escap*, unescaped, prevent*, protect*, restrict*, guard*, whitelist*,
      blacklist*, allowlist*, denylist*, blocklist*, validat*, leak*, expos*, constrain*, reject*,
      special char*, outside, potential*, illegal, malformed]}
  - {weight: 1, any: [limit*, filter*, invalid, ensure*, avoid*, block, strip*, check*, verif*,
      crash*, encod*, do not, don t, only, force, enforce*, disable*, skip, ignore, strict*,
      possible, quot*, pars*]}
  - {weight: 0.5, any: [fix, fixe*, fixing, bug, issue*, resolve*, close*, patch*]}
  - {cwe: 79, weight: 6, any: [xss, cross site script*, html injection, script injection]}
  - {cwe: 79, weight: 3, any: [escape html, html escap*, escapehtml, htmlescape, alert 1, onerror,
      script alert, javascript alert, vbscript, innerhtml, dompurify, htmlspecialchars]}
  - {cwe: 89, weight: 6, any: [sql injection*, sqli]}
  - {cwe: 89, weight: 3, any: [prepared statement*, parameterized quer*, drop table, or 1 1]}
  - {cwe: 78, weight: 6, any: [command injection*, shell injection*, command execution,
      arbitrary command*, argument injection]}
  - {cwe: 78, weight: 3, any: [execfile*, shell escap*, shellescape, shell quot*, shlex,
      escapeshell*, metachar*]}
  - {cwe: 94, weight: 6, any: [rce, code execution, code injection, arbitrary code, sandbox escape,
      template injection, ssti]}
  - {cwe: 94, weight: 2, any: [eval, sandbox*]}
  - {cwe: 22, weight: 6, any: [path travers*, directory travers*, dir travers*, zip slip, zipslip,
      etc passwd, arbitrary file*, lfi]}
  - {cwe: 22, weight: 3, any: [traversal*, dot dot, 2e 2e, canonicaliz*, safe join]}
  - {cwe: 59, weight: 2, any: [symlink*, hardlink*, symbolic link*]}
  - {cwe: 1321, weight: 6, any: [prototype poll*, proto poll*, polluted, pollution]}
  - {cwe: 1333, weight: 6, any: [redos, catastrophic*, regex dos, regular expression denial]}
  - {cwe: 1333, weight: 4, any: [backtrack*, exponential, quadratic, polynomial]}
  - {cwe: 1333, weight: 2, any: [regex*, regular expression*]}
  - {cwe: 400, weight: 5, any: [dos, ddos, denial of service, exhaustion, bomb]}
  - {cwe: 400, weight: 2, any: [infinite loop*, stack overflow, too long, too many, too large,
      unbounded, hang, max length, maxlength, recursion]}
  - {cwe: 918, weight: 6, any: [ssrf, server side request forgery]}
  - {cwe: 352, weight: 4, any: [csrf, xsrf, cross site request forgery]}
  - {cwe: 601, weight: 6, any: [open redirect*]}
  - {cwe: 611, weight: 6, any: [xxe, external entit*]}
  - {cwe: 502, weight: 3, any: [deserializ*, unpickl*, safe load, safeload]}
  - {cwe: 113, weight: 6, any: [header injection, crlf injection, response splitting]}
  - {cwe: 444, weight: 6, any: [request smuggling]}
  - {cwe: 208, weight: 5, any: [timing attack*, constant time, timing safe, timingsafeequal,
      compare digest]}
  - {cwe: 338, weight: 2, any: [random*, entropy, predictable, urandom]}
  - {cwe: 319, weight: 2, any: [use https, over https, plain text, plaintext, cleartext]}
  - {cwe: 295, weight: 4, any: [mitm, man in the middle, certificate verif*, certificate valid*]}
  - {cwe: 287, weight: 6, any: [authentication bypass, auth bypass]}
  - {cwe: 862, weight: 4, any: [idor, privilege escalation, unauthorized access, access control,
      permission check*]}
  - {cwe: 200, weight: 4, any: [information leak*, information disclosure, memory disclosure,
      sensitive, redact*]}
  - {cwe: 787, weight: 5, any: [buffer overflow*, heap overflow*, out of bounds, oob, overrun*]}
  - {cwe: 190, weight: 5, any: [integer overflow*, integer underflow*]}
  - {cwe: 416, weight: 5, any: [use after free, double free]}

# In a subject, these speak against a fix.
chores: [typo*, lint*, eslint, jshint, refactor*, cleanup, clean up, renam*, style, format*, docs,
  readme, feat, feature*, support*, implement*, initial, revert*, deps, dependenc*, upgrad*, wip]

# Exact text in the code. `adds` counts if a commit adds more of it than it removes, and `removes`
# the other way round.
code:
  - {cwe: 22, weight: 3, adds: ["'..", '"..', '\.\.', "realpath", "path.relative(", "commonpath",
      "is_relative_to", "filepath.Clean", "getCanonical", "path.sep"]}
  - {cwe: 22, weight: 1.5, adds: ["normalize(", "basename(", "path.resolve(", "abspath(", "403"]}
  - {cwe: 1321, weight: 3, adds: ["__proto__", "'constructor'", '"constructor"', "'prototype'", '"prototype"']}
  - {cwe: 1321, weight: 1.5, adds: ["Object.create(null)", "hasOwnProperty"]}
  - {cwe: 78, weight: 3, adds: ["spawn(", "spawnSync(", "shell=False"],
      removes: ["exec(", "execSync(", "shell=True", "os.system(", "popen("]}
  - {cwe: 94, weight: 3, removes: ["eval(", "new Function("]}
  - {cwe: 79, weight: 3, adds: ["&lt;", "textContent", "javascript:", "createTextNode"],
      removes: ["innerHTML", ".html(", "|safe", "mark_safe(", "html_safe", "v-html"]}
  - {cwe: 79, weight: 1.5, adds: ["escape(", "Escape", "encodeURI", ".text("]}
  - {cwe: 338, weight: 3, adds: ["randomBytes", "SecureRandom", "secrets."], removes: ["Math.random"]}
  - {cwe: 502, weight: 3, removes: ["pickle.load", "yaml.load(", "unserialize(", "Marshal.load"]}
  - {cwe: 295, weight: 3, removes: ["verify=False", "rejectUnauthorized: false", "InsecureSkipVerify"]}
  - {cwe: 908, weight: 2, removes: ["new Buffer("]}
  - {cwe: 787, weight: 2, removes: ["strcpy(", "strcat(", " sprintf("]}
  - {cwe: 1333, weight: 2, adds: ["{0,", "{1,"], removes: [".*", ".+", '\s*', '\s+', ")*", ")+", "]*", "]+", " *,"]}
  - {weight: 1, adds: ["throw ", "raise ", "Error(", ".test(", "typeof ", "isinstance(", ".replace(",
      "if (", "if(", "if not ", "parseInt(", ".toString(", "String(", ".length >"]}
  - {cwe: 319, weight: 1.5, removes: ["'http://", '"http://', "`http://"]}

# What a changed file is, by a pattern for its path in lower case. The first that fits counts, and
# the others are code if their extension is a language's or a template's.
paths:
  other: '(^|/)(node_modules|vendor|third.party|examples?|benchmarks?|\.github)/|[.-]min\.js$|\.d\.ts$'
  changelog: '(^|/)(change|history|news|release|security|advisor)[\w.-]*(\.(md|rst|txt|adoc)$|/.*\.(md|rst|txt)$)|(^|/)(changelog|changes|news|history)$'
  test: '(^|[/_.-])(tests?|specs?|fixtures?|testdata)([/_.-]|$)'
