# The student writes a program, and what it prints is marked. The cases are model-written.
suite: Sums by program
language: python
prompt: Write a Python program that prints {{quantity}}, and nothing else.
evaluators:
  - {kind: program_output, compare: number, tolerance: 0.005}
cases:
  - vars: {quantity: the sum of the whole numbers below 1000 whose digits add up to 25}
    expected: 5550
    reference: print(sum(n for n in range(1000) if sum(map(int, str(n))) == 25))
  - vars: {quantity: what 250 grows to in 8 years at 3% compound interest a year}
    expected: 316.69
    reference: print(250 * 1.03**8)
  - vars: {quantity: the number of days from 1 March 2023 to 1 March 2025}
    expected: 731
    reference: |
      from datetime import date
      print((date(2025, 3, 1) - date(2023, 3, 1)).days)
