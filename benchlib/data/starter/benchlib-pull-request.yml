name: benchlib gate
# Never change this to pull_request_target: that would give the keys to a fork's code.
on: pull_request
permissions: {}
concurrency:
  group: benchlib-gate-${{ github.ref }}
  cancel-in-progress: true
jobs:
  gate:
    runs-on: ubuntu-latest
    timeout-minutes: 170 # more than its steps' limits, so that the answers are always kept
    permissions:
      contents: read
    steps:
      - name: Refuse a fork
        # A job that is skipped counts as passed, so this one fails.
        if: github.event.pull_request.head.repo.full_name != github.repository
        run: |
          echo "::error::Not measured: a fork gets no keys. Review it, then push it to a branch here."
          exit 1
      - name: Refuse a public repository
        # Anyone could read its artifacts, caches and branches, which hold findings and source code.
        if: github.event.repository.visibility == 'public' && vars.BENCHLIB_PUBLIC != 'true'
        run: |
          echo "::error::Not measured: findings would be public. To allow it, set the variable BENCHLIB_PUBLIC to true."
          exit 1
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          fetch-depth: 0 # brings the base branch
          persist-credentials: false
      - uses: actions/setup-python@5fda3b95a4ea91299a34e894583c3862153e4b97 # v7.0.0
        with:
          python-version: "3.11"
      - name: Install benchlib
        # From the copy in this repository. The name `benchlib` on PyPI is another project's.
        run: python -m pip install --quiet -c .github/benchlib/constraints.txt .github/benchlib/*.whl
      - name: Refuse to spend without a cap
        run: |
          python -P -c 'import sys, benchlib.workspace as w; sys.exit(w.stated().budget.max_cost is None)' || {
            echo "::error::Not measured: benchlib.yaml needs a budget, such as budget: {max_cost: 20, max_calls: 2000}"
            exit 1
          }
      - id: cached
        uses: actions/cache/restore@27d5ce7f107fe9357f9df03efb73ab90386fccae # v5.0.5
        with:
          path: ~/.cache/benchlib
          key: benchlib-sources-
          restore-keys: benchlib-sources-
      - name: Fetch the sources
        id: sources
        timeout-minutes: 20
        run: |
          benchlib suite fetch
          mkdir -p ~/.cache/benchlib/sources
          digest=$(find ~/.cache/benchlib/sources -maxdepth 1 | sort | sha256sum | cut -c-16)
          echo "key=benchlib-sources-$digest" >> "$GITHUB_OUTPUT"
        env:
          # Only this step has the token, so the agent never sees it.
          GH_TOKEN: ${{ secrets.BENCHLIB_SOURCES_TOKEN || github.token }}
          GIT_CONFIG_COUNT: 2
          GIT_CONFIG_KEY_0: credential.https://github.com.helper
          GIT_CONFIG_VALUE_0: "!gh auth git-credential"
          GIT_CONFIG_KEY_1: url.https://github.com/.insteadOf
          GIT_CONFIG_VALUE_1: "git@github.com:"
      - uses: actions/cache/save@27d5ce7f107fe9357f9df03efb73ab90386fccae # v5.0.5
        if: steps.sources.outputs.key != steps.cached.outputs.cache-matched-key
        with:
          path: ~/.cache/benchlib
          key: ${{ steps.sources.outputs.key }}
      # Install your agent here.
      - name: Take up the answers of an attempt that was cut short
        uses: actions/cache/restore@27d5ce7f107fe9357f9df03efb73ab90386fccae # v5.0.5
        with:
          path: ${{ runner.temp }}/result/*.jsonl
          key: benchlib-answers-${{ github.sha }}-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: benchlib-answers-${{ github.sha }}-
      - name: Record against the base branch's baseline
        id: record
        timeout-minutes: 120
        # To spend less, add --sample 60. A run that a cap cuts short is red.
        run: |
          git worktree add --quiet --detach "$RUNNER_TEMP/base" "refs/remotes/origin/$BASE"
          baseline=$(BENCHLIB_WORKSPACE="$RUNNER_TEMP/base" python -P -c \
            'from benchlib import workspace; print(workspace.baseline())')
          exec benchlib record --against "$baseline" --fresh --name candidate \
            --out "$RUNNER_TEMP/result" --markdown "$RUNNER_TEMP/summary.md"
        env:
          BASE: ${{ github.base_ref }}
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
          OPENAI_API_KEY: ${{ secrets.OPENAI_API_KEY }}
      - uses: actions/cache/save@27d5ce7f107fe9357f9df03efb73ab90386fccae # v5.0.5
        if: always() && steps.record.outcome != 'success' && steps.record.outcome != 'skipped'
        with:
          path: ${{ runner.temp }}/result/*.jsonl
          key: benchlib-answers-${{ github.sha }}-${{ github.run_id }}-${{ github.run_attempt }}
      - name: Write the summary
        if: always()
        run: |
          cd "$RUNNER_TEMP"
          if [ ! -s summary.md ]; then
            printf '## benchlib: not measured\n\nThe log of the gate says why.\n' > summary.md
          fi
          mkdir -p result
          tee result/summary.md < summary.md >> "$GITHUB_STEP_SUMMARY"
      - uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
        if: always()
        with:
          name: benchlib-result
          path: ${{ runner.temp }}/result
          overwrite: true
  comment:
    # A job of its own, so that the agent never runs beside a token that can write.
    needs: gate
    if: ${{ !cancelled() && github.event.pull_request.head.repo.full_name == github.repository }}
    runs-on: ubuntu-latest
    timeout-minutes: 5
    permissions:
      pull-requests: write # to post the summary
    steps:
      - uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        with:
          name: benchlib-result
          path: result
      - name: Post the summary
        run: gh pr comment "$NUMBER" --body-file result/summary.md
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
          NUMBER: ${{ github.event.pull_request.number }}
