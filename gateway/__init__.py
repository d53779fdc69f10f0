"""The gate, the doors and the command line. Its public interface is the `gatewright` command."""

__all__: list[str] = []
