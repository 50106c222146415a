# Model-written problems in five tiers. Try: markscheme validate examples/code/python.yaml
suite: Python in five tiers
language: python
evaluators: [program_tests]
prompt: |
  Write this Python function, using only the standard library:

      {{signature}}

  {{task}}

  Reply with the code in one fenced block.

cases:
  # Tier 1: arithmetic
  - id: py-1-coaches
    tier: 1
    entry_point: coaches
    vars:
      signature: "def coaches(people: int, seats: int) -> int"
      task: Return the fewest coaches of `seats` seats each that can carry `people` people.
    tests:
      - {args: [0, 50], expected: 0}
      - {args: [50, 50], expected: 1}
      - {args: [51, 50], expected: 2}
      - {args: [100000000000000001, 10], expected: 10000000000000001}
    reference: |
      def coaches(people, seats):
          return -(-people // seats)

  - id: py-1-dial
    tier: 1
    entry_point: dial_clicks
    vars:
      signature: "def dial_clicks(start: int, end: int, marks: int) -> int"
      task: >-
        A round dial has marks numbered 0 to `marks` - 1 and turns either way, one mark a click.
        Return the fewest clicks from `start` to `end`.
    tests:
      - {args: [3, 3, 40], expected: 0}
      - {args: [2, 38, 40], expected: 4}
      - {args: [30, 10, 40], expected: 20}
      - {args: [5, 1, 7], expected: 3}
    reference: |
      def dial_clicks(start, end, marks):
          return min((end - start) % marks, (start - end) % marks)

  - id: py-1-parking
    tier: 1
    entry_point: parking_fee
    vars:
      signature: "def parking_fee(minutes: int) -> int"
      task: >-
        The first 30 minutes of a stay are free. Each further hour, or part of one, costs 200 pence,
        up to 1500 pence in all. Return the fee in pence.
    tests:
      - {args: [30], expected: 0}
      - {args: [31], expected: 200}
      - {args: [90], expected: 200}
      - {args: [91], expected: 400}
      - {args: [1000], expected: 1500}
    reference: |
      def parking_fee(minutes):
          return min(1500, 200 * max(0, (minutes + 29) // 60))

  # Tier 2: strings and lists
  - id: py-2-pages
    tier: 2
    entry_point: page_ranges
    vars:
      signature: "def page_ranges(pages: list[int]) -> str"
      task: >-
        Write the positive page numbers, which may be out of order or repeated, as in an index.
        Runs of three or more become a range: [9, 1, 2, 3, 8] gives "1-3, 8, 9".
    tests:
      - {args: [[]], expected: ""}
      - {args: [[4, 4]], expected: "4"}
      - {args: [[10, 12, 11, 13, 2]], expected: "2, 10-13"}
      - {args: [[1, 2, 4, 5, 6]], expected: "1, 2, 4-6"}
    reference: |
      def page_ranges(pages):
          runs = []
          for page in sorted(set(pages)):
              if runs and runs[-1][-1] == page - 1:
                  runs[-1].append(page)
              else:
                  runs.append([page])
          parts = [f"{run[0]}-{run[-1]}" if len(run) > 2 else ", ".join(map(str, run)) for run in runs]
          return ", ".join(parts)

  - id: py-2-mask
    tier: 2
    entry_point: mask_digits
    vars:
      signature: "def mask_digits(text: str, keep: int) -> str"
      task: Replace every digit in `text` with `*`, except for the last `keep` digits. Leave the rest alone.
    tests:
      - {args: ["12-34-56", 3], expected: "**-*4-56"}
      - {args: ["flat 7b", 0], expected: "flat *b"}
      - {args: ["42", 5], expected: "42"}
      - {args: ["", 1], expected: ""}
    reference: |
      def mask_digits(text, keep):
          places = [place for place, character in enumerate(text) if character.isdigit()]
          hidden = set(places[: max(0, len(places) - keep)])
          return "".join("*" if place in hidden else character for place, character in enumerate(text))

  - id: py-2-gaps
    tier: 2
    entry_point: fill_gaps
    vars:
      signature: "def fill_gaps(readings: list[float | None]) -> list[float | None]"
      task: >-
        Replace each None that lies between two readings by linear interpolation between the nearest
        reading on each side. A None before the first reading or after the last stays as it is.
    tests:
      - {args: [[1, null, 3]], expected: [1, 2, 3]}
      - {args: [[null, 6, null, null, 0, null]], expected: [null, 6, 4, 2, 0, null]}
      - {args: [[0, null, 1]], expected: [0, 0.5, 1]}
      - {args: [[null]], expected: [null]}
    reference: |
      def fill_gaps(readings):
          filled = list(readings)
          known = [place for place, reading in enumerate(readings) if reading is not None]
          for left, right in zip(known, known[1:]):
              slope = (readings[right] - readings[left]) / (right - left)
              for place in range(left + 1, right):
                  filled[place] = readings[left] + slope * (place - left)
          return filled

  # Tier 3: data structures
  - id: py-3-settings
    tier: 3
    entry_point: overlay
    vars:
      signature: "def overlay(base: dict, changes: dict) -> dict"
      task: >-
        Return `base` with `changes` laid over it. Where both hold a dict under one key, overlay those
        too. A change to None removes the key. Any other change replaces the value. Alter neither argument.
    tests:
      - {args: [{a: 1}, {b: 2}], expected: {a: 1, b: 2}}
      - {args: [{a: {p: 1, q: 2}}, {a: {q: null}, z: null}], expected: {a: {p: 1}}}
      - {args: [{a: {p: 1}}, {a: [1]}], expected: {a: [1]}}
    test_code: |
      base = {"a": {"p": 1}}
      overlay(base, {"a": {"p": 2}})
      assert base == {"a": {"p": 1}}
    reference: |
      def overlay(base, changes):
          result = dict(base)
          for key, change in changes.items():
              if change is None:
                  result.pop(key, None)
              elif isinstance(change, dict) and isinstance(result.get(key), dict):
                  result[key] = overlay(result[key], change)
              else:
                  result[key] = change
          return result

  - id: py-3-rooms
    tier: 3
    entry_point: free_slots
    vars:
      signature: "def free_slots(bookings: list[list[int]], opens: int, closes: int) -> list[list[int]]"
      task: >-
        Each booking is [start, end]. They may overlap, come in any order and reach outside opening hours.
        Return, in order, each longest stretch [start, end] between `opens` and `closes` that is free.
    tests:
      - {args: [[], 9, 17], expected: [[9, 17]]}
      - {args: [[[13, 15], [8, 10], [12, 14]], 9, 17], expected: [[10, 12], [15, 17]]}
      - {args: [[[9, 12], [12, 20]], 9, 17], expected: []}
      - {args: [[[18, 19], [10, 16], [11, 12]], 9, 17], expected: [[9, 10], [16, 17]]}
    reference: |
      def free_slots(bookings, opens, closes):
          free, now = [], opens
          for start, end in sorted(bookings) + [[closes, closes]]:
              if now < min(start, closes):
                  free.append([now, min(start, closes)])
              now = max(now, end)
          return free

  - id: py-3-stages
    tier: 3
    entry_point: build_stages
    vars:
      signature: "def build_stages(needs: dict[str, list[str]]) -> list[list[str]] | None"
      task: >-
        `needs` maps every job to the jobs that must finish before it. Return the jobs in stages, each job
        in the earliest stage that it can be, and each stage sorted. Return None if there is a cycle.
    tests:
      - {args: [{}], expected: []}
      - {args: [{ship: [test, docs], test: [build], docs: [], build: []}], expected: [[build, docs], [test], [ship]]}
      - {args: [{a: [b], b: [a], c: []}], expected: null}
    reference: |
      def build_stages(needs):
          stages, done = [], set()
          while len(done) < len(needs):
              ready = sorted(job for job in needs if job not in done and all(n in done for n in needs[job]))
              if not ready:
                  return None
              stages.append(ready)
              done.update(ready)
          return stages

  # Tier 4: recursion and search
  - id: py-4-braces
    tier: 4
    entry_point: expand
    vars:
      signature: "def expand(pattern: str) -> list[str]"
      task: >-
        Expand the choices in braces, which are balanced and may nest, in order from the left:
        "a{b,c{d,e}}" gives ["ab", "acd", "ace"]. A choice may be empty. Commas occur only inside braces.
    tests:
      - {args: [plain], expected: [plain]}
      - {args: ["{a,b}{1,2}"], expected: [a1, a2, b1, b2]}
      - {args: ["log{,.{gz,xz}}"], expected: [log, log.gz, log.xz]}
    reference: |
      def expand(pattern):
          def choices(at):
              finished, current = [], [""]
              while at < len(pattern) and pattern[at] != "}":
                  if pattern[at] == ",":
                      finished, current = finished + current, [""]
                  else:
                      tails, at = choices(at + 1) if pattern[at] == "{" else ([pattern[at]], at)
                      current = [head + tail for head in current for tail in tails]
                  at += 1
              return finished + current, at

          return choices(0)[0]

  - id: py-4-stairs
    tier: 4
    entry_point: ways_up
    vars:
      signature: "def ways_up(steps: int, broken: list[int]) -> int"
      task: >-
        From step 0 you climb 1, 2 or 3 steps at a time, never the same distance twice running and never
        landing on a broken step. Count the ways to land exactly on step `steps`, which is 1 to 100.
    tests:
      - {args: [1, []], expected: 1}
      - {args: [4, []], expected: 3}
      - {args: [6, [3]], expected: 2}
      - {args: [90, [40, 41, 42]], expected: 0}
    reference: |
      def ways_up(steps, broken):
          ways = {(0, 0): 1}
          for step in range(1, steps + 1):
              for last in (1, 2, 3):
                  before = sum(ways.get((step - last, other), 0) for other in range(4) if other != last)
                  ways[step, last] = 0 if step in broken else before
          return sum(ways[steps, last] for last in (1, 2, 3))

  - id: py-4-shelves
    tier: 4
    entry_point: narrowest_shelf
    vars:
      signature: "def narrowest_shelf(widths: list[int], shelves: int) -> int"
      task: >-
        Books of these widths (at least one book) must stay in order and go on at most `shelves` shelves
        of equal width. Return the least width that will do. A book may be up to 10**12 wide.
    tests:
      - {args: [[5], 3], expected: 5}
      - {args: [[4, 1, 1, 4, 2], 2], expected: 6}
      - {args: [[3, 3, 3], 1], expected: 9}
      - {args: [[700000000000, 600000000000, 500000000000], 2], expected: 1100000000000}
    reference: |
      def narrowest_shelf(widths, shelves):
          def needed(limit):
              count, used = 1, 0
              for width in widths:
                  count, used = (count + 1, width) if used + width > limit else (count, used + width)
              return count

          low, high = max(widths), sum(widths)
          while low < high:
              middle = (low + high) // 2
              low, high = (low, middle) if needed(middle) <= shelves else (middle + 1, high)
          return low

  # Tier 5: state and errors
  - id: py-5-meter
    tier: 5
    entry_point: make_meter
    vars:
      signature: "def make_meter(limit: int, window: int)"
      task: >-
        Return a function `allow(now)`, which is called with times that never decrease. It returns True,
        and counts the call, if fewer than `limit` counted calls were made later than `now - window`.
        Otherwise it returns False. Two meters share nothing.
    test_code: |
      allow, other = make_meter(2, 10), make_meter(1, 10)
      assert [allow(now) for now in (0, 1, 9, 10, 10, 11)] == [True, True, False, True, False, True]
      assert other(11) is True
    reference: |
      def make_meter(limit, window):
          counted = []

          def allow(now):
              counted[:] = [time for time in counted if time > now - window]
              if len(counted) >= limit:
                  return False
              counted.append(now)
              return True

          return allow

  - id: py-5-transfers
    tier: 5
    entry_point: transfer_all
    vars:
      signature: "def transfer_all(balances: dict[str, int], moves: list[tuple[str, str, int]]) -> None"
      task: >-
        Apply each (source, target, amount) to `balances`, in place and in order. If a move names an unknown
        account or would overdraw its source, raise ValueError and leave `balances` as it was at the start.
    test_code: |
      balances = {"ann": 5, "bo": 0}
      transfer_all(balances, [("ann", "bo", 5), ("bo", "ann", 2)])
      assert balances == {"ann": 2, "bo": 3}
      for moves in ([("bo", "ann", 1), ("bo", "ann", 3)], [("ann", "cy", 1)]):
          try:
              transfer_all(balances, moves)
          except ValueError:
              assert balances == {"ann": 2, "bo": 3}
          else:
              raise AssertionError("no ValueError")
    reference: |
      def transfer_all(balances, moves):
          draft = dict(balances)
          for source, target, amount in moves:
              if source not in draft or target not in draft or draft[source] < amount:
                  raise ValueError(f"cannot move {amount} from {source} to {target}")
              draft[source] -= amount
              draft[target] += amount
          balances.update(draft)

  - id: py-5-notepad
    tier: 5
    entry_point: notepad
    vars:
      signature: "def notepad(commands: list[str]) -> str"
      task: >-
        Start with no text and return the text after these commands. "+abc" appends abc. "undo" takes back
        the latest append still in force. "redo" restores the latest one undone, unless something has been
        appended since. An undo or a redo with nothing to act on does nothing.
    tests:
      - {args: [[undo, redo]], expected: ""}
      - {args: [["+a", "+b", undo, undo, redo]], expected: a}
      - {args: [["+a", "+b", undo, "+c", redo]], expected: ac}
      - {args: [["+undo", "+", undo]], expected: undo}
    reference: |
      def notepad(commands):
          done, undone = [], []
          for command in commands:
              if command.startswith("+"):
                  done, undone = done + [command[1:]], []
              elif command == "undo" and done:
                  undone.append(done.pop())
              elif command == "redo" and undone:
                  done.append(undone.pop())
          return "".join(done)
