"""The sandbox back ends: `bubblewrap`, `container`, `seatbelt` and `wasi`.

Each meets `sandbox.job.Backend`, and is imported only when it is asked for. Start at its `launch`.
To add one, write its module and list it in `sandbox.backend_choice`.
"""
