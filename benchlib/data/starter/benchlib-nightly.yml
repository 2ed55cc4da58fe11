name: benchlib watch
on:
  schedule:
    - cron: "23 2 * * *"
  workflow_dispatch:
    inputs:
      accept:
        description: Make the present level the new baseline
        type: boolean
        default: false
permissions: {}
concurrency: benchlib-watch
jobs:
  watch:
    # A run from another branch would put another agent into the series.
    if: >-
      github.event_name == 'schedule' ||
      (github.ref_type == 'branch' && github.ref_name == github.event.repository.default_branch)
    runs-on: ubuntu-latest
    timeout-minutes: 350 # more than its steps' limits, so that the answers are always kept
    permissions:
      contents: read
    outputs:
      record: ${{ steps.record.outcome }}
      site: ${{ steps.site.outcome }}
    steps:
      - name: Refuse a public repository
        # Anyone could read its artifacts, caches and branches, which hold findings and source code.
        if: github.event.repository.visibility == 'public' && vars.BENCHLIB_PUBLIC != 'true'
        run: |
          echo "::error::Not measured: findings would be public. To allow it, set the variable BENCHLIB_PUBLIC to true."
          exit 1
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          fetch-depth: 0 # brings the branch benchlib-data
          persist-credentials: false
      - name: Fetch the series
        run: |
          mkdir series
          if git show-ref --quiet refs/remotes/origin/benchlib-data; then
            git archive --output "$RUNNER_TEMP/series.tar" origin/benchlib-data
            tar -xf "$RUNNER_TEMP/series.tar" -C series
          fi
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
      - name: Record afresh
        id: record
        timeout-minutes: 270
        # To spend less, add --sample 100, and keep to that number.
        run: exec benchlib record --against none --fresh --name nightly --out series
        env:
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
          OPENAI_API_KEY: ${{ secrets.OPENAI_API_KEY }}
      - name: Watch
        # The first night is red: it is not measured, as there is nothing to hold it against.
        if: ${{ !cancelled() && steps.record.outcome != 'skipped' }}
        timeout-minutes: 15
        run: benchlib watch series ${ACCEPT:+--accept}
        env:
          ACCEPT: ${{ inputs.accept && 'yes' || '' }}
      - uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
        if: always() && steps.record.outcome != 'skipped'
        with:
          name: benchlib-series
          path: series
          overwrite: true
          retention-days: 30
      - name: Build the site
        id: site
        # Even without source code, it says where the flaws are. So it is published only if you say so.
        if: ${{ !cancelled() && steps.record.outcome != 'skipped' && vars.BENCHLIB_PUBLISH == 'true' }}
        run: benchlib report --no-source --runs series --out "$RUNNER_TEMP/site"
      - uses: actions/upload-pages-artifact@fc324d3547104276b827a68afc52ff2a11cc49c9 # v5.0.0
        if: ${{ !cancelled() && steps.site.outcome == 'success' }}
        with:
          path: ${{ runner.temp }}/site
  keep:
    # Also after an alarm. A job of its own, so that the agent never runs beside a token that can write.
    needs: watch
    if: always() && needs.watch.result != 'skipped' && needs.watch.outputs.record != 'skipped'
    runs-on: ubuntu-latest
    timeout-minutes: 10
    permissions:
      contents: write # to push the branch benchlib-data
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          fetch-depth: 0
          persist-credentials: true
      - uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        with:
          name: benchlib-series
          path: ${{ runner.temp }}/series
      - name: Keep the series
        run: |
          git switch benchlib-data || git switch --orphan benchlib-data
          # Only runs: the agent could write to that folder, and a file in .git/ would run here.
          find "$RUNNER_TEMP/series" -maxdepth 1 -type f \
            \( -name '*.jsonl' -o -name accepted.yaml \) -exec cp {} . \;
          git add --all --force
          git config user.name 'github-actions[bot]'
          git config user.email '41898282+github-actions[bot]@users.noreply.github.com'
          git diff --cached --quiet || git commit --quiet --message "Record $(date -u +%F)"
          git push origin benchlib-data
  publish:
    needs: watch
    if: ${{ !cancelled() && needs.watch.outputs.site == 'success' }}
    runs-on: ubuntu-latest
    timeout-minutes: 10
    permissions:
      pages: write # to deploy
      id-token: write # to prove where the site was built
    environment:
      name: github-pages
      url: ${{ steps.deploy.outputs.page_url }}
    steps:
      - id: deploy
        uses: actions/deploy-pages@368f82528645a54fb793d4d04e342629a3f51346 # v5.0.1
