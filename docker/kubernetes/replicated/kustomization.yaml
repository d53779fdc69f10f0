# Replicas that share PostgreSQL, and agents in pods of their own. All of it meets Pod Security's `restricted`.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../../config
  - gateway.yaml
  - service.yaml
  - network.yaml
  - agent.yaml
