# What each event of an agent's stream means. readers/streams.py has the keys, at `Rule`.
# A stream is of the format that has a sign for its first known event. In a sign, `when` and
# `where`, the value at each path must be there and match the pattern; {} stands for any object.

codex:
  signs:
  - {type: '(thread|turn|item)\.(started|updated|completed|failed)'}
  rules:
  - {when: {type: '(thread|turn|item)\..*'}, state: running}
  - {when: {type: turn.completed}, state: ended, usage: codex}
  - {when: {type: turn.failed}, state: failed}
  - {when: {type: error, message: '(?i)(?!.*reconnect).*'}, state: stalled}
  - {when: {type: item.completed}, each: item, where: {type: agent_message}, new_turn: true, says: text}
  - {when: {type: item.completed}, each: item, where: {type: reasoning}, thinks: text}
  - when: {type: item.(started|completed)}
    each: item
    where: {type: command_execution}
    call: {id: id, tool: type, input: command}
  - when: {type: item.completed}
    each: item
    where: {type: command_execution}
    result: {id: id, output: aggregated_output, failed: {status: failed|declined}}
  - when: {type: item.completed}
    each: item
    where: {type: mcp_tool_call}
    call: {id: id, tool: tool, input: arguments}
    result: {id: id, output: result.content, failed: {status: failed}}
  - when: {type: item.completed}
    each: item
    where: {type: web_search|collab_tool_call}
    call: {id: id, tool: type, input: query}

opencode:
  signs:
  - {type: step_start|step_finish}
  - {type: .+, part: .*}
  - {type: .+, sessionID: .*}
  state: ended
  rules:
  - {when: {type: step_start}, state: running, new_turn: true}
  - {when: {type: text}, says: part.text}
  - {when: {type: reasoning}, thinks: part.text}
  - when: {type: tool_use}
    each: part
    state: running
    call: {id: callID, tool: tool, input: state.input}
    result: {id: callID, output: state.output, failed: {state.status: error}}
  - {when: {type: step_finish}, state: ended}
  - {when: {type: step_finish}, each: part, stop: reason, usage: opencode}
  - {when: {type: step_finish, part.reason: 'tool[-_]calls'}, state: running}
  - {when: {type: error}, fatal: true}

claude:
  signs:
  - {type: result, subtype: .*}
  - {type: result, is_error: .*}
  - {type: result, result: .*}
  - {type: result, structured_output: .*}
  - {type: system, subtype: .*}
  - {type: assistant|user, message: '{}'}
  rules:
  - {when: {type: system}, model: model}
  - {when: {type: assistant|user}, state: running}
  - when: {type: assistant}
    each: message
    new_turn: true
    model: model
    stop: stop_reason
    usage: anthropic
    once_for: id
  - {when: {type: assistant}, each: message.content, where: {type: text}, says: text}
  - {when: {type: assistant}, each: message.content, where: {type: thinking}, thinks: thinking}
  - when: {type: assistant}
    each: message.content
    where: {type: (server_)?tool_use}
    call: {id: id, tool: name, input: input}
  - when: {type: user}
    each: message.content
    where: {type: tool_result}
    result: {id: tool_use_id, output: content, failed: {is_error: 'True'}}
  - when: {type: result}
    state: ended
    answer: [structured_output, result]
    model: modelUsage
    stop: stop_reason
    usage: claude
    once_for: type
  - {when: {type: result, is_error: 'True'}, state: failed, why: [result, errors, subtype]}
  - {when: {type: result, subtype: error.*}, state: failed, why: [result, errors, subtype]}

gemini:
  signs:
  - {type: init, session_id: .*}
  - {type: result, status: .*}
  in_pieces: true
  rules:
  - {when: {type: init}, model: model}
  - {when: {role: assistant}, says: content}
  - {when: {type: tool_use}, call: {id: tool_id, tool: tool_name, input: parameters}}
  - when: {type: tool_result}
    new_turn: true
    result: {id: tool_id, output: output, failed: {status: error}, summary: true}
  - {when: {type: result}, state: failed, usage: gemini_stream, once_for: type}
  - {when: {type: result, status: success}, state: ended}
  - {when: {type: error, severity: error}, fatal: true}

# The Agent Trajectory Interchange Format, which a command writes to {trace}. Its steps are the events.
atif:
  rules:
  - {when: {source: user|system}, result: {id: source, output: message}}  # it may hold source
  - {when: {source: agent}, thinks: reasoning_content, says: message}
  - {each: tool_calls, call: {id: tool_call_id, tool: function_name, input: arguments}}
  - {each: observation.results, result: {id: source_call_id, output: content}}
