"""``python -m statmine``."""

import sys

from statmine.cli import main

if __name__ == "__main__":
    sys.exit(main())
