"""mcp-proxy's forwarding core, stdio on both sides. Runs in mcp-proxy's own environment.

Its command line always puts HTTP on one side. Leaving that hop out measures it on the same terms as the rest.
"""

import sys

import anyio
from mcp import ClientSession, StdioServerParameters, stdio_client, stdio_server
from mcp_proxy.proxy_server import create_proxy_server


async def main():
    server = StdioServerParameters(command=sys.argv[1], args=sys.argv[2:])
    async with stdio_client(server) as upstream, ClientSession(*upstream) as session:
        proxy = await create_proxy_server(session)
        async with stdio_server() as downstream:
            await proxy.run(*downstream, proxy.create_initialization_options())


if __name__ == "__main__":
    anyio.run(main)
