import sys

from gatewright.gateway.links.remote.stdio_proxy import main

sys.exit(main())
