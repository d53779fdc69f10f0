# An agent that applies Kubernetes manifests. The checks reach deep into a nested argument, which is what
# Rego is good at. Rego can only deny or ask; allowing stays here. Loading this needs `opa` on PATH.
version: 1
default: deny
rego: [kubernetes.rego]

rules:
  - id: cluster
    allow: {tool: [cluster/list_pods, cluster/apply_manifest]}

tests:
  - name: our own image, in staging
    calls:
      - tool: apply_manifest
        args:
          manifest:
            metadata: {namespace: staging}
            spec: {containers: [&shop {image: "registry.corp.example/shop:1.4"}]}
    expect: allow
  - name: the same in production
    calls: [{tool: apply_manifest, args: {manifest: {metadata: {namespace: production}, spec: {containers: [*shop]}}}}]
    expect: ask
    rules: [production-namespace]
  - name: a privileged container, deep in a template
    calls:
      - tool: apply_manifest
        args:
          manifest: {spec: {template: {spec: {initContainers: [{<<: *shop, securityContext: {privileged: true}}]}}}}
    expect: deny
    rules: [privileged-container]
  - name: a registry with a similar name
    calls: [{tool: apply_manifest, args: {manifest: {spec: {containers: [{image: registry.corp.example.net/shop}]}}}}]
    expect: deny
    rules: [foreign-image]
  - name: a manifest sent as text
    calls: [{tool: apply_manifest, args: {manifest: "kind: Pod"}}]
    expect: deny
    rules: [not-a-manifest]
