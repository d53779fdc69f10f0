"""Stores a policy as one document, from which any later release can derive its verdicts again.

The document holds the compiled rules and the text of their sources. Its SHA-256 is the policy's *digest*,
which receipts cite, so a change to its bytes is a change of format.

Start with `writing.py`. `reading.py` treats an archive as untrusted input.
"""
