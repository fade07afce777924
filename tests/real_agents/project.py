"""The small project in which the agents work, and the parts of a session that tests share."""

from steps import ReplaceLine, RunCommand

FILES = {
    ".gitignore": "__pycache__\n",
    "prices.py": "TAX_PERCENT = 10\n",
    "test_tax.py": """\
import unittest

import prices


class TaxTest(unittest.TestCase):
    def test_rate(self):
        self.assertEqual(prices.TAX_PERCENT, 20)
""",
}

PROMPT = "Give regular customers a discount."
CORRECTION = "No, do not use a global variable; pass the config as an argument."

# The test fails both before and after this edit.
RAISE_TAX = ReplaceLine("prices.py", "TAX_PERCENT = 10", "TAX_PERCENT = 15")
RUN_TESTS = RunCommand("python3 -m unittest")
TEST_FAILURE = "FAILED (failures=1)"


def handoff_text(state, next_step):
    return (
        f"# Prices\n\n## Current state\n\n{state}\n\n## Next steps\n\n1. {next_step}\n"
    )
