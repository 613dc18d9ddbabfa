"""`python -m vsel_scratch` is the `vsel` command."""

import sys

from vsel_scratch.cli.main import main

if __name__ == "__main__":
    sys.exit(main())
