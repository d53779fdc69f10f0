apiVersion: v1
kind: Service
metadata:
  name: gatewright
spec:
  selector: {app.kubernetes.io/name: gatewright}
  sessionAffinity: ClientIP # an MCP session, and a check that awaits its report, live in one replica
  ports:
    - {name: mcp, port: 8484, targetPort: mcp}
    - {name: egress, port: 8486, targetPort: egress}
---
apiVersion: v1
kind: Service
metadata:
  name: gatewright-replicas
spec:
  clusterIP: None
  selector: {app.kubernetes.io/name: gatewright}
  ports:
    - {name: mcp, port: 8484, targetPort: mcp}
