"""Reduces a call to an action: the effects that it would have, on canonical targets.

- An *effect* is one kind of act on one target: a path, a host, a recipient, a command or a table.
- A *declaration*, from the policy or the catalogue, says which arguments hold a tool's targets. Without one,
  they are *inferred* from the names of the tool and its arguments.
- A *guessed* effect is a target that an argument could name, though nothing says that it does.
- What cannot be reduced with certainty is `opaque`.

Start with `reduce_call` in `reduction.py`. `effects.py` collects the result, `paths.py` and `urls.py` make
targets canonical, and `shell/` and `sql/` read the arguments that are programs.
"""
