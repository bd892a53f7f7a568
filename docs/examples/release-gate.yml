# Copy this file to .github/workflows/, as docs/guides/gate-a-service.md explains. It expects, in your repository:
#   evals/requirements.txt   which pins Capability Bench
#   evals/config.yaml        the run config
#   evals/rules.yaml         such as configs/gates/release.yaml, or small-suite.yaml
#   evals/baseline.zip       the last release, from `capbench bundle`
name: Release gate

on:
  pull_request:

permissions:
  contents: read
  pull-requests: write

# A new push cancels the run before it, so that two runs never post at once.
concurrency:
  group: release-gate-${{ github.event.pull_request.number }}
  cancel-in-progress: true

jobs:
  gate:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    env:
      RUN_URL: ${{ github.server_url }}/${{ github.repository }}/actions/runs/${{ github.run_id }}
      # Each attempt gets an empty workspace, so that the names "baseline" and "candidate" never mean an earlier run.
      CAPBENCH_WORKSPACE: runs-${{ github.run_id }}-${{ github.run_attempt }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - run: pip install -r evals/requirements.txt
      - run: capbench import evals/baseline.zip --run-id baseline

      - name: Start the service
        # Change this to the command that starts the pull request's version and waits until it is ready.
        run: docker compose up --build --wait

      - name: Run the evaluation
        env:
          BOT_URL: http://127.0.0.1:8000/ask
          BOT_TOKEN: ${{ secrets.BOT_TOKEN }}
          # For a judge: OPENAI_API_KEY: ${{ secrets.OPENAI_API_KEY }}
        # Exit code 3 is an incomplete run. Whether that is acceptable is for the rules to say.
        run: capbench run evals/config.yaml --run-id candidate --max-cost 5 || [ $? -eq 3 ]

      - name: Keep the evidence
        run: |
          capbench report candidate --rules evals/rules.yaml --baseline baseline --output evidence/report.html
          capbench bundle candidate --rules evals/rules.yaml --baseline baseline --output evidence/candidate.zip

      - name: Gate
        # A failed or inconclusive gate fails the job. The comment quotes model output, so it stays out of the log.
        run: capbench gate candidate --rules evals/rules.yaml --baseline baseline --output comment.md --link "$RUN_URL"

      - name: Post or update the comment
        # The token of a pull request from a fork may not write comments.
        if: ${{ !cancelled() && github.event.pull_request.head.repo.full_name == github.repository }}
        shell: bash
        env:
          GH_TOKEN: ${{ github.token }}
          NUMBER: ${{ github.event.pull_request.number }}
        run: |
          # Without this, an earlier comment would still say that the gate passes.
          if [ ! -f comment.md ]; then
            printf 'The evaluation [did not finish](%s).\n\n<!-- capbench-gate -->\n' "$RUN_URL" > comment.md
          fi
          ours='.[] | select(.user.login == "github-actions[bot]" and (.body | contains("<!-- capbench-gate -->"))) | .id'
          id=$(gh api --paginate "repos/$GITHUB_REPOSITORY/issues/$NUMBER/comments" --jq "$ours" | tail -n 1)
          if [ -n "$id" ]; then
            gh api --silent --method PATCH "repos/$GITHUB_REPOSITORY/issues/comments/$id" --field body=@comment.md
          else
            gh api --silent --method POST "repos/$GITHUB_REPOSITORY/issues/$NUMBER/comments" --field body=@comment.md
          fi

      - name: Show the comment on the run's page
        if: ${{ !cancelled() && hashFiles('comment.md') != '' }}
        run: cat comment.md >> "$GITHUB_STEP_SUMMARY"

      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: evidence
          path: evidence/
          overwrite: true
