name: vera
title: Vera
file: solution.vera
comment: "--"
needs: [vera]
install: pip install 'markscheme[vera]', or set VERA_PATH
version: [vera, version]
hello: |
  public fn main(-> @Unit)
    requires(true)
    ensures(true)
    effects(<IO>)
  {
    IO.print("hello")
  }
check:
  command: [vera, check, --json, "{file}"]
  report: &report
    passed: ok
    diagnostics: diagnostics
    describe: "Line {location.line}: {description} {fix}"
verify:
  command: [vera, verify, --json, "{file}"]
  seconds: 60
  report:
    <<: *report
    counts:
      verify_tier1: verification.tier1_verified
      verify_tier3: verification.tier3_runtime
run: [vera, run, "{file}"]
call: [vera, run, "{file}", --fn, "{entry_point}", --, "{arguments}"]
values: words
booleans: ["0", "1"]
seconds: 30
memory_mb: 2048
reserves_memory: true
guide: |
  # Vera in brief

  Every function states its visibility, a precondition, a postcondition and its effects, in this order:

  ```vera
  public fn shortfall(@Int, @Int -> @Int)
    requires(@Int.1 <= @Int.0)
    ensures(@Int.result >= 0)
    effects(pure)
  {
    @Int.0 - @Int.1
  }
  ```

  - There are no variable names. `@T.0` is the most recent binding of type `T`, `@T.1` the one before it.
    So `@Int.0` is the **last** `Int` parameter. Each type is counted apart, and every `let` or pattern of
    a type moves the older bindings of that type up by one. `@T.result` is the result, in `ensures`.
  - Types: `Int`, `Nat`, `Bool`, `Float64`, `String`, `Unit` (whose value is `()`), `Array<T>`, and the
    built-in `Option<T>` and `Result<T, E>`. Comments start with `--`.
  - A block is some statements and a last expression: `{ let @Int = @Int.0 * 2; @Int.0 + 1 }`.
  - `if condition then { a } else { b }` always has both branches, each in braces. There is no `else if`.
  - Operators: `+ - * / %`, `== != < <= > >=`, `&& || !`. There are no loops and no assignment.
  - A recursive function needs a measure that shrinks, between `ensures` and `effects`: `decreases(@Nat.0)`.
  - Do not give a function the name of a built-in one. These include `abs`, `min`, `max`, `to_string`,
    `string_length`, `string_concat`, `string_contains`, `string_starts_with`, `string_ends_with`,
    `string_slice`, `string_char_code`, `string_upper`, `string_join`, `array_length`, `array_append`,
    `array_range`, `array_map`, `array_filter` and `array_fold`. An element is `@Array<Int>.0[2]`.
  - An anonymous function is `fn(@Int -> @Bool) effects(pure) { @Int.0 > 0 }`.

  Data types are taken apart by `match`, which must cover every constructor:

  ```vera
  private data Path {
    End,
    Step(Int, Path)
  }

  private fn climb(@Path -> @Int)
    requires(true)
    ensures(true)
    decreases(@Path.0)
    effects(pure)
  {
    match @Path.0 {
      End -> 0,
      Step(@Int, @Path) -> @Int.0 + climb(@Path.0)
    }
  }
  ```

  The effects `IO`, `State<T>` and `Exn<E>` are built in; do not declare them. A function that prints has
  `effects(<IO>)` and calls `IO.print("text")`. A handler removes an effect:

  ```vera
  public fn tally(@Int -> @Int)
    requires(true)
    ensures(true)
    effects(pure)
  {
    handle[State<Int>](@Int = 10) {
      get(@Unit) -> { resume(@Int.0) },
      put(@Int) -> { resume(()) }
    } in {
      put(get(()) + @Int.0);
      get(())
    }
  }

  public fn at_most_nine(@Int -> @Int)
    requires(true)
    ensures(true)
    effects(pure)
  {
    handle[Exn<Int>] {
      throw(@Int) -> { @Int.0 }
    } in {
      if @Int.0 > 9 then { throw(9) } else { @Int.0 }
    }
  }
  ```
