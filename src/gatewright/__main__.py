import sys

from gatewright.gateway.cli import main

sys.exit(main())
