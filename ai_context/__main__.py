import os
import sys

if not __package__:  # run by its path, as tools do when the package is not installed
    sys.path[0] = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))

from ai_context.cli.main import main

raise SystemExit(main())
