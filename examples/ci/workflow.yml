# Copy this to .github/workflows/, and the folder's other files to the top of your repository.
name: Answers
on: pull_request
permissions:
  contents: read
jobs:
  gate:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - name: Install
        run: pip install -r requirements.txt # Your own, with markscheme among them.
      # The summary appears on the job's page. If a model answers or grades, give this step its key
      # under `env`, and add --max-cost.
      - name: Compare with the baseline
        run: markscheme run study.yaml --fail-if-worse-than baseline.json --max-drop 20% --junit gates.xml
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: gates
          path: gates.xml
