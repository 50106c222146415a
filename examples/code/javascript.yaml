# A language that markscheme does not know, declared in the suite that uses it. The problems are model-written.
suite: JavaScript
language:
  name: javascript
  title: JavaScript
  tags: [js]
  file: solution.js
  comment: //
  needs: [node]
  install: install Node.js
  version: [node, --version]
  hello: console.log("hello")
  check:
    command: [node, --check, "{file}"]
  run: [node, "{file}"]
  call: [node, call.js, "{file}", "{entry_point}"]
  reserves_memory: true
  files:
    # The arguments arrive as JSON on standard input, and the result leaves as JSON on standard output.
    call.js: |
      const fs = require("fs");
      const [file, name] = process.argv.slice(2);
      console.log = console.error;
      const load = new Function("require", "module", `${fs.readFileSync(file, "utf8")}\n;return ${name};`);
      const result = load(require, {exports: {}})(...JSON.parse(fs.readFileSync(0, "utf8")));
      process.stdout.write(JSON.stringify(result ?? null));

evaluators: [program_tests]
prompt: |
  Write JavaScript for Node.js, with no `import` or `export`. {{task}}

  Reply with the code in one fenced block.

cases:
  - id: js-initials
    entry_point: initials
    vars:
      task: >-
        `initials(name)` returns the first letter of each word, in capitals. Spaces and hyphens part words.
    tests:
      - {args: [north-east passage], expected: NEP}
      - {args: ["  two   gaps "], expected: TG}
      - {args: [""], expected: ""}
    reference: |
      function initials(name) {
        return name.split(/[ -]+/).filter(Boolean).map((word) => word[0].toUpperCase()).join("");
      }

  - id: js-deal
    entry_point: deal
    vars:
      task: "`deal(cards, players)` deals an array of cards one at a time, and returns an array of hands."
    tests:
      - {args: [[1, 2, 3, 4, 5], 2], expected: [[1, 3, 5], [2, 4]]}
      - {args: [[1], 3], expected: [[1], [], []]}
    reference: |
      const deal = (cards, players) =>
        Array.from({length: players}, (_, seat) => cards.filter((_, place) => place % players === seat));

  - id: js-running-total
    vars:
      task: The program reads whole numbers from standard input, one a line, and prints the total after each.
    tests:
      - {input: "3\n4\n-10\n", output: "3\n7\n-3\n"}
      - {input: "8", output: "8"}
    reference: |
      let total = 0;
      for (const line of require("fs").readFileSync(0, "utf8").split("\n").filter(Boolean)) {
        console.log((total += Number(line)));
      }
