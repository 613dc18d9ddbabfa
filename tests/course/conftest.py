import sys

import pytest


@pytest.fixture(scope="module", autouse=True)
def hints_as_students_see_them():
    """This pytest would rewrite the asserts of the checks too, and add its own account to each hint."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(
            sys, "meta_path", [hook for hook in sys.meta_path if "Assertion" not in type(hook).__name__]
        )
        yield
