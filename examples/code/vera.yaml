# Model-written problems in five tiers. Try: markscheme validate examples/code/vera.yaml
suite: Vera in five tiers
language: vera
evaluators: [program_tests]
system: You are an expert in the Vera programming language.
prompt: |
  Write this Vera function, with its contracts and any types and helpers that it needs:

      {{signature}}

  {{task}}

  Reply with the code in one fenced block.

cases:
  # Tier 1: arithmetic
  - id: vera-1-change-due
    tier: 1
    entry_point: change_due
    vars:
      signature: "public fn change_due(@Int, @Int -> @Int)"
      task: >-
        The arguments are a price and the sum paid. Return the change, or 0 if too little was paid. Ensure
        that the result is never negative.
    tests:
      - {args: [70, 100], expected: 30}
      - {args: [100, 70], expected: 0}
      - {args: [5, 5], expected: 0}
    reference: |
      public fn change_due(@Int, @Int -> @Int)
        requires(true)
        ensures(@Int.result >= 0)
        effects(pure)
      {
        if @Int.0 > @Int.1 then { @Int.0 - @Int.1 } else { 0 }
      }

  - id: vera-1-coaches
    tier: 1
    entry_point: coaches
    vars:
      signature: "public fn coaches(@Nat, @Nat -> @Nat)"
      task: >-
        The arguments are a number of people and the seats in a coach, which you may require to be
        positive. Return the fewest coaches that carry everyone.
    tests:
      - {args: [0, 50], expected: 0}
      - {args: [50, 50], expected: 1}
      - {args: [51, 50], expected: 2}
    reference: |
      public fn coaches(@Nat, @Nat -> @Nat)
        requires(@Nat.0 > 0)
        ensures(true)
        effects(pure)
      {
        if @Nat.1 % @Nat.0 == 0 then { @Nat.1 / @Nat.0 } else { @Nat.1 / @Nat.0 + 1 }
      }

  - id: vera-1-in-shift
    tier: 1
    entry_point: in_shift
    vars:
      signature: "public fn in_shift(@Int, @Int, @Int -> @Bool)"
      task: >-
        The arguments are the hour at which a shift starts, the different hour at which it ends, and the
        hour now, each from 0 to 23. A shift includes its start but not its end, and may run past
        midnight. Return whether it is on now.
    tests:
      - {args: [9, 17, 9], expected: true}
      - {args: [9, 17, 17], expected: false}
      - {args: [22, 6, 2], expected: true}
      - {args: [22, 6, 12], expected: false}
    reference: |
      public fn in_shift(@Int, @Int, @Int -> @Bool)
        requires(true)
        ensures(true)
        effects(pure)
      {
        if @Int.2 < @Int.1 then {
          @Int.0 >= @Int.2 && @Int.0 < @Int.1
        } else {
          @Int.0 >= @Int.2 || @Int.0 < @Int.1
        }
      }

  # Tier 2: strings and arrays
  - id: vera-2-wrap-in
    tier: 2
    entry_point: wrap_in
    vars:
      signature: "public fn wrap_in(@String, @String -> @String)"
      task: >-
        The arguments are a text and a mark. Return the text with the mark before it and after it.
    tests:
      - {args: ["bold", "**"], expected: "**bold**"}
      - {args: ["", "|"], expected: "||"}
      - {args: ["plain", ""], expected: "plain"}
    reference: |
      public fn wrap_in(@String, @String -> @String)
        requires(true)
        ensures(true)
        effects(pure)
      {
        string_concat(@String.0, string_concat(@String.1, @String.0))
      }

  - id: vera-2-is-draft-note
    tier: 2
    entry_point: is_draft_note
    vars:
      signature: "public fn is_draft_note(@String -> @Bool)"
      task: >-
        Return whether a file's name ends with ".md" and contains "draft".
    tests:
      - {args: ["old-draft.md"], expected: true}
      - {args: ["draft.txt"], expected: false}
      - {args: ["final.md"], expected: false}
    reference: |
      public fn is_draft_note(@String -> @Bool)
        requires(true)
        ensures(true)
        effects(pure)
      {
        string_ends_with(@String.0, ".md") && string_contains(@String.0, "draft")
      }

  - id: vera-2-odd-squares
    tier: 2
    entry_point: odd_squares
    vars:
      signature: "public fn odd_squares(@Int -> @Int)"
      task: >-
        Return the sum of the squares of the odd numbers from 0 up to, but not including, the argument.
        Use the array functions, not recursion.
    tests:
      - {args: [0], expected: 0}
      - {args: [5], expected: 10}
      - {args: [6], expected: 35}
    reference: |
      public fn odd_squares(@Int -> @Int)
        requires(true)
        ensures(true)
        effects(pure)
      {
        let @Array<Int> = array_filter(array_range(0, @Int.0), fn(@Int -> @Bool) effects(pure) { @Int.0 % 2 == 1 });
        array_fold(@Array<Int>.0, 0, fn(@Int, @Int -> @Int) effects(pure) { @Int.1 + @Int.0 * @Int.0 })
      }

  # Tier 3: data types
  - id: vera-3-postage
    tier: 3
    entry_point: postage
    vars:
      signature: "public fn postage(@Int -> @Int)"
      task: >-
        Define a data type Item with the constructors Letter and Parcel(Int). A weight of up to 100 grams
        is a Letter, which costs 85. Anything heavier is a Parcel, which costs 300 plus 1 for each whole
        10 grams. Make an Item of the given weight and match on it to return its cost.
    tests:
      - {args: [100], expected: 85}
      - {args: [101], expected: 310}
      - {args: [2000], expected: 500}
    reference: |
      private data Item {
        Letter,
        Parcel(Int)
      }

      private fn item_of(@Int -> @Item)
        requires(true)
        ensures(true)
        effects(pure)
      {
        if @Int.0 <= 100 then { Letter } else { Parcel(@Int.0) }
      }

      public fn postage(@Int -> @Int)
        requires(true)
        ensures(true)
        effects(pure)
      {
        match item_of(@Int.0) {
          Letter -> 85,
          Parcel(@Int) -> 300 + @Int.0 / 10
        }
      }

  - id: vera-3-quarter-or-zero
    tier: 3
    entry_point: quarter_or_zero
    vars:
      signature: "public fn quarter_or_zero(@Int -> @Int)"
      task: >-
        Write a helper that gives half of an even number in an Option, and None for an odd one. Use it
        twice to return a quarter of the argument, or 0 if that is not a whole number.
    tests:
      - {args: [12], expected: 3}
      - {args: [6], expected: 0}
      - {args: [7], expected: 0}
      - {args: [-8], expected: -2}
    reference: |
      private fn half(@Int -> @Option<Int>)
        requires(true)
        ensures(true)
        effects(pure)
      {
        if @Int.0 % 2 == 0 then { Some(@Int.0 / 2) } else { None }
      }

      public fn quarter_or_zero(@Int -> @Int)
        requires(true)
        ensures(true)
        effects(pure)
      {
        match half(@Int.0) {
          None -> 0,
          Some(@Int) -> option_unwrap_or(half(@Int.0), 0)
        }
      }

  - id: vera-3-fence-length
    tier: 3
    entry_point: fence_length
    vars:
      signature: "public fn fence_length(@Int, @Int -> @Int)"
      task: >-
        Define a data type Plot with the constructors Square(Int) and Oblong(Int, Int). The arguments are
        a plot's width and depth. A Square is fenced all round; an Oblong is left open along one of the
        sides that make its width. Return the length of the fence.
    tests:
      - {args: [3, 3], expected: 12}
      - {args: [5, 2], expected: 9}
      - {args: [2, 5], expected: 12}
    reference: |
      private data Plot {
        Square(Int),
        Oblong(Int, Int)
      }

      public fn fence_length(@Int, @Int -> @Int)
        requires(true)
        ensures(true)
        effects(pure)
      {
        let @Plot = if @Int.1 == @Int.0 then { Square(@Int.0) } else { Oblong(@Int.1, @Int.0) };
        match @Plot.0 {
          Square(@Int) -> 4 * @Int.0,
          Oblong(@Int, @Int) -> @Int.1 + 2 * @Int.0
        }
      }

  # Tier 4: recursion
  - id: vera-4-knockout-rounds
    tier: 4
    entry_point: knockout_rounds
    vars:
      signature: "public fn knockout_rounds(@Nat -> @Nat)"
      task: >-
        In each round of a knockout the players pair off, an odd one out goes through, and the losers
        leave. Return the rounds needed to bring this many players down to one or none.
    tests:
      - {args: [1], expected: 0}
      - {args: [2], expected: 1}
      - {args: [5], expected: 3}
      - {args: [64], expected: 6}
    reference: |
      public fn knockout_rounds(@Nat -> @Nat)
        requires(true)
        ensures(true)
        decreases(@Nat.0)
        effects(pure)
      {
        if @Nat.0 <= 1 then { 0 } else { 1 + knockout_rounds(@Nat.0 - @Nat.0 / 2) }
      }

  - id: vera-4-count-sevens
    tier: 4
    entry_point: count_sevens
    vars:
      signature: "public fn count_sevens(@Nat -> @Nat)"
      task: >-
        Return how many of the argument's decimal digits are 7.
    tests:
      - {args: [0], expected: 0}
      - {args: [7], expected: 1}
      - {args: [70717], expected: 3}
      - {args: [1234], expected: 0}
    reference: |
      public fn count_sevens(@Nat -> @Nat)
        requires(true)
        ensures(true)
        decreases(@Nat.0)
        effects(pure)
      {
        if @Nat.0 == 0 then {
          0
        } else {
          if @Nat.0 % 10 == 7 then { 1 + count_sevens(@Nat.0 / 10) } else { count_sevens(@Nat.0 / 10) }
        }
      }

  - id: vera-4-stacked-tins
    tier: 4
    entry_point: stacked_tins
    vars:
      signature: "public fn stacked_tins(@Nat, @Nat -> @Nat)"
      task: >-
        The arguments are the tins in the bottom row of a display and the most rows allowed. Each row has
        one tin fewer than the row below. Return the tins in the tallest such display.
    tests:
      - {args: [4, 2], expected: 7}
      - {args: [3, 9], expected: 6}
      - {args: [0, 3], expected: 0}
      - {args: [5, 0], expected: 0}
    reference: |
      public fn stacked_tins(@Nat, @Nat -> @Nat)
        requires(true)
        ensures(true)
        decreases(@Nat.0)
        effects(pure)
      {
        if @Nat.0 == 0 || @Nat.1 == 0 then { 0 } else { @Nat.1 + stacked_tins(@Nat.1 - 1, @Nat.0 - 1) }
      }

  # Tier 5: effects
  - id: vera-5-closing-balance
    tier: 5
    entry_point: closing_balance
    vars:
      signature: "public fn closing_balance(@Int, @Int -> @Int)"
      task: >-
        The arguments are a deposit and a withdrawal. With a State<Int> handler that starts at 100, add
        the deposit, then take away the withdrawal, and return the balance.
    tests:
      - {args: [20, 50], expected: 70}
      - {args: [0, 0], expected: 100}
      - {args: [5, 200], expected: -95}
    reference: |
      public fn closing_balance(@Int, @Int -> @Int)
        requires(true)
        ensures(true)
        effects(pure)
      {
        handle[State<Int>](@Int = 100) {
          get(@Unit) -> { resume(@Int.0) },
          put(@Int) -> { resume(()) }
        } in {
          put(get(()) + @Int.1);
          put(get(()) - @Int.0);
          get(())
        }
      }

  - id: vera-5-seat-row
    tier: 5
    entry_point: seat_row
    vars:
      signature: "public fn seat_row(@Int -> @Int)"
      task: >-
        Seats 1 to 120 stand in rows of 12, and the first row is row 1. Write a helper that gives a seat's
        row, and throws -1 through Exn<Int> if there is no such seat. Handle that effect, and return the
        row or the value thrown.
    tests:
      - {args: [1], expected: 1}
      - {args: [12], expected: 1}
      - {args: [13], expected: 2}
      - {args: [121], expected: -1}
      - {args: [0], expected: -1}
    reference: |
      private fn row_of(@Int -> @Int)
        requires(true)
        ensures(true)
        effects(<Exn<Int>>)
      {
        if @Int.0 < 1 || @Int.0 > 120 then { throw(-1) } else { (@Int.0 + 11) / 12 }
      }

      public fn seat_row(@Int -> @Int)
        requires(true)
        ensures(true)
        effects(pure)
      {
        handle[Exn<Int>] {
          throw(@Int) -> { @Int.0 }
        } in {
          row_of(@Int.0)
        }
      }

  - id: vera-5-lowest-level
    tier: 5
    entry_point: lowest_level
    vars:
      signature: "public fn lowest_level(@Int, @Int, @Int -> @Int)"
      task: >-
        A lift starts at level 0 and makes the three given moves in order. Keep its level in State<Int>,
        and return the lowest level at which it ever stands.
    tests:
      - {args: [1, 2, 3], expected: 0}
      - {args: [-2, 5, -1], expected: -2}
      - {args: [3, -1, -6], expected: -4}
    reference: |
      public fn lowest_level(@Int, @Int, @Int -> @Int)
        requires(true)
        ensures(true)
        effects(pure)
      {
        handle[State<Int>](@Int = 0) {
          get(@Unit) -> { resume(@Int.0) },
          put(@Int) -> { resume(()) }
        } in {
          put(@Int.2);
          let @Int = min(0, get(()));
          put(get(()) + @Int.2);
          let @Int = min(@Int.0, get(()));
          put(get(()) + @Int.2);
          min(@Int.0, get(()))
        }
      }
