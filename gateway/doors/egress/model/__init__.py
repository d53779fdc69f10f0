"""The model's API: the one destination that is sent all that an agent has read, and whose words are its own.

- `apis` describes one: where it is, which of its paths are open, and the user's credentials for it.
- `admission` checks a request against that, and `remote_tools` its body.
- `relay` swaps the real credential in, and streams the answer back. No policy or scanner takes part.
- `credentials` keeps the real values fresh, with `renewal` and `stores` for a subscription's login.

Start reading at `relay`.
"""
