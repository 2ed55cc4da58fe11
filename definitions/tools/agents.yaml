# Coding agents, allowed only to read. None runs unless you name it.
schema_version: 1
agent:
  backends:
    claude:
      command: claude
      # --tools takes the other built-in tools away; --allowedTools would only approve these.
      # Plan mode, or a request that is flagged, would bring another model than the one asked for.
      args: [-p, --output-format, stream-json, --verbose, --permission-mode, dontAsk, --tools, "Read,Grep,Glob",
             --strict-mcp-config, --settings, '{"disableAllHooks": true, "switchModelsOnFlag": false}']
      # --bare would keep the user's instructions out too, but it turns off signing in.
      env: {CLAUDE_CODE_DISABLE_CLAUDE_MDS: "1", CLAUDE_CODE_DISABLE_AUTO_MEMORY: "1"}
      model_args: [--model, "{model}"]
      version_command: [claude, --version]
    codex:
      command: codex
      # A web search could look up the advisory, and so the answer.
      args: [exec, --json, --sandbox, read-only, -c, 'web_search="disabled"', -c, 'approval_policy="never"',
             --skip-git-repo-check, "{model_args}", "-"]
      model_args: [--model, "{model}"]
      version_command: [codex, --version]
      instructions: [~/.codex/AGENTS.md, ~/.codex/AGENTS.override.md,
                     $CODEX_HOME/AGENTS.md, $CODEX_HOME/AGENTS.override.md]
    opencode:
      command: opencode
      # Without a title, it asks the model for one, in a call that it does not count.
      args: [run, --format, json, --agent, build, --title, review]
      env:
        # The named ones hold even if the user's own settings allow them.
        OPENCODE_PERMISSION: >-
          {"*": "deny", "edit": "deny", "bash": "deny", "webfetch": "deny", "websearch": "deny",
          "task": "deny", "external_directory": "deny", "read": "allow", "grep": "allow", "glob": "allow"}
        # These keep the user's AGENTS.md and CLAUDE.md out; providers and sign-in still load.
        OPENCODE_CONFIG_DIR: ../opencode-settings
        OPENCODE_DISABLE_CLAUDE_CODE: "1"
      model_args: [--model, "{model}"]
      version_command: [opencode, --version]
    gemini:
      command: gemini
      args: [-p, "Follow the instructions above.", --output-format, stream-json, --approval-mode, default,
             --skip-trust, --policy, "{dir}/.gemini/read-only.toml"]
      files:
        .gemini/read-only.toml: |
          [[rule]]
          toolName = "*"
          decision = "deny"
          priority = 998

          [[rule]]
          toolName = ["read_file", "list_directory", "glob", "grep_search"]
          decision = "allow"
          priority = 999
      model_args: [--model, "{model}"]
      version_command: [gemini, --version]
      instructions: [~/.gemini/GEMINI.md, $GEMINI_CLI_HOME/.gemini/GEMINI.md]
