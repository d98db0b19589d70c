"""Running `zslearn` inside the test process."""

import csv
import io

from click.testing import CliRunner

from zslearn.cli.main import main


def zslearn(*arguments, status=0):
    """Standard output, or standard error where a failure is expected."""
    result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result.stderr if status else result.stdout


def csv_rows(text):
    return list(csv.DictReader(io.StringIO(text)))
