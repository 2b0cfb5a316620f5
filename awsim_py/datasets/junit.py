"""A scenario's findings as JUnit XML, which CI services read."""

from lxml import etree

from awsim_py.scenario.evaluator import Evaluator

_ELEMENTS = {"failed": "failure", "skipped": "skipped"}


def junit_xml(evaluator: Evaluator) -> bytes:
    """One suite with a case for each condition. Its time is in simulated seconds."""
    findings, name = evaluator.findings(), evaluator.scenario.name
    outcomes = [finding.outcome for finding in findings]
    root = etree.Element("testsuites")
    suite = etree.SubElement(
        root,
        "testsuite",
        name=name,
        tests=str(len(findings)),
        failures=str(outcomes.count("failed")),
        errors="0",
        skipped=str(outcomes.count("skipped")),
        time=f"{evaluator.runner.time_s:.3f}",
    )
    for finding in findings:
        case = etree.SubElement(suite, "testcase", classname=name, name=finding.condition)
        if finding.outcome in _ELEMENTS:
            etree.SubElement(case, _ELEMENTS[finding.outcome], message=finding.detail)
        elif finding.detail:
            etree.SubElement(case, "system-out").text = finding.detail
    return bytes(etree.tostring(root, encoding="UTF-8", xml_declaration=True, pretty_print=True))
