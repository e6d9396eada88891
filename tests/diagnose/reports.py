"""Reading what ``check`` says."""

import warnings

import paddle_readers as pr


def quietly(source):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        report = pr.check(source)
    assert [str(warning.message) for warning in caught if warning.category is UserWarning] == []
    return report


def said(report, words):
    """The lines of the one warning that has these words."""
    [warning] = [warning for warning in report.warnings if words in warning.split("\n")[0]]
    return warning.split("\n")
