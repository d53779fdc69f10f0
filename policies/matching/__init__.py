"""Turns an action and a session into a finite set of facts. All comparing of strings and amounts is here.

- A *match* is the conditions of a rule: on the caller, the arguments, the session and the targets.
- A *fact* says that one condition holds, or may hold. An uncertain fact fires a deny, and never an allow.
- A *part* is a group of effects that no rule can tell apart. Facts refer to it by number, so paths, hosts
  and arguments never reach the solver.

Start with `Matcher.facts` in `facts.py`. `targets.py` matches effects, and `comparisons.py` arguments.
"""
