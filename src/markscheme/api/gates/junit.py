"""The gates' results as JUnit XML: a suite for each run, and a test for each gate."""

import re
from collections.abc import Sequence
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from markscheme.api.gates.checks import Check
from markscheme.api.gates.messages import by_run, explained
from markscheme.core.text import printable


def as_junit(checks: Sequence[Check]) -> str:
    root = Element("testsuites", _counts(checks), name="markscheme")
    for own in by_run(checks):
        name = own[0].run.name
        suite = SubElement(root, "testsuite", _counts(own), name=name)
        for check in own:
            case = SubElement(suite, "testcase", classname=name, name=check.gate)
            if check.passed:
                SubElement(case, "system-out").text = explained(check)
            else:
                SubElement(case, "failure", message=check.reason, type=check.gate).text = explained(check)
    indent(root)
    # ElementTree lets through the characters that XML forbids.
    text = re.sub("[\ufffe\uffff]", "\ufffd", printable(tostring(root, encoding="unicode")))
    return f'<?xml version="1.0" encoding="utf-8"?>\n{text}\n'


def _counts(checks: Sequence[Check]) -> dict[str, str]:
    return {"tests": str(len(checks)), "failures": str(sum(not c.passed for c in checks)), "errors": "0"}
