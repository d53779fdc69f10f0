import sys

from gateway.links.remote.bridge import main

sys.exit(main())
