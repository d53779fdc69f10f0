apiVersion: apps/v1
kind: Deployment
metadata:
  name: agent
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: agent}
  template:
    metadata:
      labels: {app.kubernetes.io/name: agent, gatewright/agent: "true"}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: true # with no DNS, the Service's address comes from the variable that this sets
      securityContext:
        runAsNonRoot: true
        runAsUser: 20001
        runAsGroup: 20001
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: agent
          image: my-agent
          env:
            - {name: MCP_URL, value: "http://$(GATEWRIGHT_SERVICE_HOST):8484/mcp"}
            - {name: MCP_TOKEN, valueFrom: {secretKeyRef: {name: agent, key: token}}}
            - {name: PROXY_PASSWORD, valueFrom: {secretKeyRef: {name: gatewright, key: proxy-password}}}
            - {name: HTTP_PROXY, value: &door "http://agent:$(PROXY_PASSWORD)@$(GATEWRIGHT_SERVICE_HOST):8486"}
            - {name: HTTPS_PROXY, value: *door}
            - {name: http_proxy, value: *door}
            - {name: https_proxy, value: *door}
            - {name: NO_PROXY, value: &direct "$(GATEWRIGHT_SERVICE_HOST),localhost,127.0.0.1"}
            - {name: no_proxy, value: *direct}
            - {name: NODE_USE_ENV_PROXY, value: "1"}
            - {name: SSL_CERT_FILE, value: &certificate /certificate/ca.pem}
            - {name: CURL_CA_BUNDLE, value: *certificate}
            - {name: REQUESTS_CA_BUNDLE, value: *certificate}
            - {name: GIT_SSL_CAINFO, value: *certificate}
            - {name: NODE_EXTRA_CA_CERTS, value: *certificate}
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: certificate, mountPath: /certificate, readOnly: true}
      volumes:
        - {name: certificate, configMap: {name: gatewright-ca}}
