"""Undoes obfuscation: escapes, invisible characters, look-alike letters, markup, base64 and hex.

Each way to read a text is a `view.TextView`, which maps its spans back to the original. Start at `readings`.
"""
