"""One classifier for many gateways, over the Open Inference Protocol."""
