import sys

from gatewright.gateway.links.remote.bridge import main

sys.exit(main())
