"""Loads a student's answers for the checks, and shows a failure as its hint."""

import importlib.util
import inspect
import sys
import traceback
from pathlib import Path

import pytest


def pytest_addoption(parser):
    parser.addoption(
        "--answers", type=Path, default=Path(__file__).parents[1] / "exercises", help="a folder of answers"
    )


class Answers:
    """Runs the file at the first use of a function, so that a broken file fails a check like any other mistake."""

    def __init__(self, path):
        self._path, self._module = path, None

    def __getattr__(self, name):
        if self._module is None:
            assert self._path.exists(), f"There is no {self._path}. Run `make exercises` to get it."
            spec = importlib.util.spec_from_file_location(self._path.stem, self._path)
            module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
            spec.loader.exec_module(module)
            self._module = module
        answer = getattr(self._module, name)
        return must_return(answer) if inspect.isfunction(answer) else answer


def must_return(function):
    def call(*args, **kwargs):
        result = function(*args, **kwargs)
        assert result is not None, f"{function.__name__} returned None. Is a `return` missing?"
        return result

    return call


@pytest.fixture(scope="module")
def student(request):
    return Answers(
        request.config.getoption("answers").resolve() / request.path.name.replace("test_", "lesson_")
    )


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(call):
    report = yield
    if report.failed and call.excinfo:
        error = call.excinfo.value
        frames = [
            frame
            for frame in traceback.extract_tb(error.__traceback__)
            if "lesson_" in Path(frame.filename).name
        ]
        if isinstance(error, NotImplementedError):
            report.longrepr = f"Not written yet: {error}"
        elif isinstance(error, AssertionError) and str(error):
            report.longrepr = f"Hint: {error}"
        elif type(error).__module__.startswith("numba"):
            cause = "\n".join(str(error).splitlines()[:2])
            report.longrepr = (
                f"{cause}\nHint: Numba could not compile this. Use plain loops and single numbers."
            )
        else:
            where = "".join(traceback.format_list(frames)) + "".join(traceback.format_exception_only(error))
            hint = (
                "Your code raised this error."
                if frames
                else "Compare what you return with what the docstring asks for."
            )
            report.longrepr = where + ("" if isinstance(error, SyntaxError) else f"Hint: {hint}")
    return report
