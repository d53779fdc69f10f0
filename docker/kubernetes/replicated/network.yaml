# These bind only where the cluster's network plugin enforces NetworkPolicy. Elsewhere they are silently ignored.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: gatewright-agents
spec:
  podSelector:
    matchLabels: {gatewright/agent: "true"}
  policyTypes: [Ingress, Egress] # nothing comes in, since a reply is a way out
  egress: # and no DNS: the cluster's resolver would carry any name to the outside
    - to:
        - podSelector:
            matchLabels: {app.kubernetes.io/name: gatewright}
      ports: [{protocol: TCP, port: 8484}, {protocol: TCP, port: 8486}]
---
# The proxy's password crosses the network in the clear, so other pods are kept away from it too.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: gatewright
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/name: gatewright}
  policyTypes: [Ingress]
  ingress:
    - from:
        - podSelector:
            matchLabels: {gatewright/agent: "true"}
      ports: [{protocol: TCP, port: 8484}, {protocol: TCP, port: 8486}]
