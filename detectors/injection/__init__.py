"""Detects prompt injection in two stages.

A fast linear model (`screen`) picks suspicious `passages`, and a `Classifier` scores them. The classifier is
the `bundled` transformer, the user's `custom` one, or a `remote` service. Any but the bundled model reads
the whole text. Start at `cascade`.
"""
