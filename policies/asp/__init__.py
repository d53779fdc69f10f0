"""Derives a verdict from facts, by answer set programming (ASP) in clingo.

`verdict.lp` defines what rules mean. `program.py` compiles a policy's rules to facts for it, and users may
add *extensions*, their own `.lp` files. The program is *ground* once, and each call's facts are passed as
assumptions. Users' files get a *trial* in a worker process first, since grounding cannot be interrupted.

Start with `verdict.lp`, then `solver.py`.
"""
