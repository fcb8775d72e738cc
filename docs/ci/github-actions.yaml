# .github/workflows/shoots.yaml
name: Shoots
on: pull_request
permissions:
  contents: read
jobs:
  plan:
    runs-on: ubuntu-latest
    env:
      SHOOT_ADMISSION: git+URL-OF-THIS-REPOSITORY@COMMIT
      BASE: ${{ github.event.pull_request.base.sha }}
    steps:
    - uses: actions/checkout@v4
      with:
        fetch-depth: 0
    - uses: actions/setup-python@v5
      with:
        python-version: "3.11"
    - name: Install
      run: pip install "$SHOOT_ADMISSION"
    - name: Check out the target branch
      run: |
        git worktree add --detach "$RUNNER_TEMP/base" "$BASE"
        mkdir -p shoots "$RUNNER_TEMP/base/shoots"
    - name: Plan
      run: |
        shoot-admission plan shoots --old "$RUNNER_TEMP/base/shoots" --profiles profiles --config admission.yaml \
          --fail-on-disruption -o markdown >> "$GITHUB_STEP_SUMMARY"
