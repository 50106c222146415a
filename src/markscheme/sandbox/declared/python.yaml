name: python
title: Python
file: solution.py
tags: [py, python3]
comment: "#"
needs: [python]
version: [python, --version]
hello: print("hello")
check:
  command:
    - python
    - -ISXutf8
    - -c
    - import sys; sys.tracebacklimit = 0; compile(open(sys.argv[1], "rb").read(), sys.argv[1], "exec")
    - "{file}"
run: [python, -sBXutf8, "{file}"]
# markscheme puts python_driver.py beside every Python program.
call: [python, -sPBXutf8, python_driver.py, call, "{file}", "{entry_point}"]
