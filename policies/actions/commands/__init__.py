"""What well-known commands do beyond the files that they name, as data.

- A *pattern* describes a command by its words: `npm|pnpm add|install +`. `patterns.py` has the notation.
- `consequences.yaml` says which commands send, grant, install, persist or change something elsewhere.
- `../loss/families/` says which of them lose something.
"""
