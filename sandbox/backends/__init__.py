"""Each module here meets `sandbox.job.Backend`, and is imported only when it is asked for."""
