"""Serves one classifier to many gateways, over the Open Inference Protocol.

Start at `service`. `app` has the HTTP routes, `batcher` groups passages, and `model` loads the classifier.
"""
