"""Test results as JUnit XML, which CI services display."""

from collections.abc import Sequence
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from gatewright.gateway.system.terminal import visible
from gatewright.gateway.workbench.failures import account, place
from gatewright.gateway.workbench.testing import Trial


def junit(policy: str, trials: Sequence[Trial]) -> bytes:
    """Writes the XML. It cannot hold a control character, so all text goes through `visible`."""
    totals = {
        "tests": str(len(trials)),
        "failures": str(sum(not trial.passed for trial in trials)),
        "errors": "0",
        "time": f"{sum(trial.seconds for trial in trials):.3f}",
    }
    root = Element("testsuites", totals)
    suite = SubElement(root, "testsuite", totals, name=visible(policy))
    for trial in trials:
        file, _, line = visible(place(trial.case.where)).rpartition(":")
        names = {"name": visible(trial.case.name), "classname": visible(policy), "file": file, "line": line}
        test = SubElement(suite, "testcase", names, time=f"{trial.seconds:.3f}")
        if not trial.passed:
            lines = [visible(line) for line in account(trial)]
            SubElement(test, "failure", message=lines[0]).text = "\n".join(lines)
    indent(root)
    return (tostring(root, encoding="unicode", xml_declaration=False) + "\n").encode()
