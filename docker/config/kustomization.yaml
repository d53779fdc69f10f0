apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
configMapGenerator:
  - name: gatewright-config
    files: [policy.yaml, servers.json]
    options:
      disableNameSuffixHash: true # so that an edit is swapped into running pods, and restarts none
