# The gateway in the agent's own pod. The firewall needs NET_ADMIN, which Pod Security's `baseline` refuses.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../../config
  - agent.yaml
