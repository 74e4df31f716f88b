"""`python -m rangerlab` is the `rangerlab` command."""

import sys

from rangerlab.cli import main

if __name__ == "__main__":
    sys.exit(main())
