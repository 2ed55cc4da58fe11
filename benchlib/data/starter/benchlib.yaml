# Every command, notebook and workflow uses these four. A flag wins over them.
# suite: suite.json    # default: corpus/ or suite.json here, or else benchlib's own cases
# view: diff           # what the agent gets: source (default), folder or diff
# baseline: baseline   # a run's name or path; `record` holds each new run against it
budget:                # for one command
  jobs: 4
  max_cost: 20         # dollars
  max_calls: 2000      # the only cap on an agent that reports no cost and has no prices

agent:
  default_agent: mine  # or a preset, such as anthropic or claude
  backends:
    mine:
      # Your agent. It gets the prompt on stdin, and prints its findings as JSON.
      command: ./review.sh
      # Or a model behind an API, in place of `command`:
      # api: anthropic
      # base_url: https://api.anthropic.com
      # api_key_env: ANTHROPIC_API_KEY
      # max_tokens: 21000  # thinking counts toward this
      # model: MODEL
