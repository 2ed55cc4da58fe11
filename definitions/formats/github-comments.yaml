# A pull request's review comments: gh api --paginate repos/OWNER/REPO/pulls/NUMBER/comments
schema_version: 1
when: "[0].path && [0].body && ([0].diff_hunk || [0].pull_request_review_id)"
# Replies are no findings, nor are people's comments beside a bot's.
findings: "[?!in_reply_to_id] | [?user.type == 'Bot'] || @"
fields:
  title: match(body, '\S.{0,199}')
  # An outdated comment has only its original lines.
  line: (line && (start_line || line)) || original_start_line || original_line
  end_line: line || original_line
  cwe: cwe(match(body, '.+'), body)
  description: body
