backend: wasi
read: [~/notes]
limits: {memory: 128MiB, call_timeout: 30s}
